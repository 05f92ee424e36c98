"""Rows of totals and averages, which are not measurements."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from fitwright.tables.cells import Kind
from fitwright.tables.rows import Survey

_SUM = r"(?:grand |sub-? ?)?totals?|totale|sum|summe|gesamt|somme|suma|razem|celkem|итого|всего|[合总總][计計]"
_CERTAIN = (
    rf"{_SUM}|mean|avg|mittelwert|durchschnitt|moyenne|promedio|média|průměr|среднее|平?均[值値]|平均|median"
    r"|st(?:d|andard)?\.? ?dev(?:iation)?|standardabweichung|stabw|odchylenie|отклонение|écart[ -]type|标准偏?差"
)
# Each of these can also be the level of a factor or the name of a mix.
_POSSIBLE = r"average|ave?|media|mittel|mw|[śœ]redni[ao]|ø|x̄|min(?:imum)?|max(?:imum)?|std|sd|cv|cov|rsd|range|count|n"
# So can a phrase such as "Overall mean".
_PHRASE = rf"(?:.* )?(?:{_CERTAIN}|average|średnia)(?: .*)?"
_LABEL = re.compile(
    rf"(?:(?P<certain>{_CERTAIN})|{_POSSIBLE})(?: values?| значение)?\.?\s*(?:\(.*\)|%)?[:：]?|{_PHRASE}:?",
    re.IGNORECASE,
)
_LONGEST_LABEL = 30
_MAX_LABELS = 20_000
_FOOT_ROWS = 1_000

Summary = Callable[[np.ndarray], float]


def summary_rows(survey: Survey, rows: np.ndarray) -> list[int]:
    """Those of `rows` that sum up the rows above them."""
    found: list[int] = []
    since, labelled = 0, _labelled(survey, rows)
    counts = Counter(label[0] for _, label in labelled.values())
    closing = len(rows)
    while closing - 1 in labelled:
        closing -= 1
    for position, (column, label) in sorted(labelled.items()):
        is_the_last_of_its_kind = position >= closing and counts[label[0]] == 1
        follows_one = bool(found) and position == since
        if position and (
            column in survey.numeric
            or sum(map(bool, (label["certain"], is_the_last_of_its_kind, follows_one))) >= 2
            or _adds_up(survey, rows[position], rows[since:position], _summary_named(label[0]))
        ):
            found.append(int(rows[position]))
            since = position + 1
    return found or [int(rows[-1])] * _ends_in_an_unlabelled_summary(survey, rows)


def _ends_in_an_unlabelled_summary(survey: Survey, rows: np.ndarray) -> bool:
    last, above = rows[-1], rows[:-1]
    first_cells = survey.grid.kinds[:, survey.columns[0]]
    if len(rows) <= 3 or first_cells[last]:
        return False
    # The centre point of a design also lies at the means, but it is complete and follows the other rows.
    stands_out = last > above[-1] + 1 or not survey.grid.kinds[last, survey.columns[1:]].all()
    may_be_means = bool(stands_out and first_cells[above].all())
    return _adds_up(survey, last, above, np.nansum) or (may_be_means and _adds_up(survey, last, above, np.nanmean, 2))


def _labelled(survey: Survey, rows: np.ndarray) -> dict[int, tuple[int, re.Match[str]]]:
    """By position in `rows`: the column and the text of a label such as "Total" in the first few columns."""
    grid = survey.grid
    labelled: dict[int, tuple[int, re.Match[str]]] = {}
    for column in reversed(range(min(grid.codes.shape[1], survey.columns[0] + 3))):
        positions = np.flatnonzero((grid.kinds[:, column] == Kind.WORD)[rows])
        if len(positions) > _MAX_LABELS:  # among so many names, only the foot of the table is searched
            positions = positions[-_FOOT_ROWS:]
        codes = grid.codes[:, column][rows[positions]]
        distinct = np.unique(codes)
        labels = {
            code: label
            for code, text in zip(distinct.tolist(), grid.vocabulary.texts[distinct], strict=True)
            if len(text) <= _LONGEST_LABEL and not text[-1].isdigit() and (label := _LABEL.fullmatch(text))
        }
        hits = np.isin(codes, list(labels))
        labelled |= {int(at): (column, labels[code]) for at, code in zip(positions[hits], codes[hits], strict=True)}
    return labelled


def _summary_named(label: str) -> Summary:
    summaries: dict[str, Summary] = {"mean|average": np.nanmean, _SUM: np.nansum, "^min": np.nanmin, "^max": np.nanmax}
    return next((summary for word, summary in summaries.items() if re.search(word, label.lower())), np.nanmean)


def _adds_up(survey: Survey, row: int, above: np.ndarray, summary: Summary, at_least: int = 1) -> bool:
    """Whether most numbers of `row` that could tell are that summary of the numbers `above`."""
    if len(above) < 2:
        return False
    agreeing = telling = 0
    for column in survey.numeric[:20]:
        stated = survey.grid.rough_numbers(row, column)
        parts = survey.grid.rough_numbers(above[-50_000:], column)
        if summary is np.nansum and stated == 0:  # coded levels sum to their centre point
            continue
        if np.isfinite(stated) and np.isfinite(parts).any() and np.nanmin(parts) < np.nanmax(parts):
            # A mean is rounded when written; chance agreement is judged against the spread.
            tolerance = 0.03 * (np.nanmax(parts) - np.nanmin(parts))
            telling += 1
            agreeing += bool(abs(summary(parts) - stated) <= tolerance)
    # One column that repeats its extreme is no rarity.
    return 2 * agreeing > telling and agreeing >= at_least + (summary in (np.nanmin, np.nanmax))
