"""Which rows make up which curve."""

from fitwright_models.arrays import Ints
from fitwright_models.table import Table
from fitwright_models.training.columns import labels_of
from fitwright_models.training.settings import TrainingSettings


def identify_curves(
    table: Table, rows: Ints, settings: TrainingSettings, conditions: list[str], notes: list[str]
) -> tuple[Table, Ints, Ints]:
    """The rows to use, with conditions constant within each curve; their row numbers; each one's curve."""
    return table, rows, labels_of([table[name] for name in conditions])
