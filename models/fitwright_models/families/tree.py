"""One regression tree per output, and what all the tree families share."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from pydantic import Field

from fitwright_models.arrays import Floats
from fitwright_models.families.base import Fit, Method
from fitwright_models.families.idmd import Idmd, LinearFit
from fitwright_models.numerics.trees import Grower, Trees
from fitwright_models.training.plan import Plan
from fitwright_models.training.samples import Samples
from fitwright_models.training.tuning import at_most, inner_folds, relative_error, tuning_record

TUNING_ROWS = 20_000
_MOST_LEAVES = 20_000


class TreesFit(Fit, tag="trees_fit"):
    base: LinearFit
    trees: Trees
    details: tuple[dict[str, Any], ...]

    @classmethod
    def side_by_side(cls, fits: Sequence["TreesFit"]) -> "TreesFit":
        return cls(
            base=LinearFit.side_by_side([fit.base for fit in fits]),
            trees=Trees.joined([fit.trees for fit in fits]),
            details=tuple(details for fit in fits for details in fit.details),
        )

    def predict(self, x: Floats) -> Floats:
        return self.base.predict(x) + self.trees.sums(x)

    def describe(self, samples: Samples) -> list[dict[str, Any]]:
        return list(self.details)


class Remainder(NamedTuple):
    """What the mean, or a linear trend, leaves of one output for the trees to explain."""

    base: LinearFit
    values: Floats  # (n,) in units of `unit`: scikit-learn's trees take tiny differences for none
    unit: float

    @classmethod
    def of(cls, samples: Samples, linear_trend: bool) -> "Remainder":
        base = Idmd(ridge=1.0).fit(samples, 0) if linear_trend else LinearFit.constant(samples)
        values = (samples.y - base.predict(samples.x))[:, 0]
        unit = float(values.std()) or 1.0
        return cls(base, values / unit, unit)

    def explained_by(self, grower: Grower, grown: Sequence[Any], weight: float, method: Method) -> TreesFit:
        trees = grower.flattened(grown, weight * self.unit)
        return TreesFit(base=self.base, trees=trees, details=({"method": method.model_dump()},))


class TreeMethod(Method):
    """Tunes and fits each output in a task of its own."""

    def fit_one(self, samples: Samples, seed: int) -> TreesFit:
        raise NotImplementedError

    def plan(self, samples: Samples, seed: int) -> Plan[Fit]:
        outputs = range(samples.y.shape[1])
        fits = yield [partial(self.fit_one, samples.for_outputs([output]), seed) for output in outputs]
        return TreesFit.side_by_side(fits)


class Tree(TreeMethod):
    """A decision tree: readable rules, with a constant prediction under each."""

    family: Literal["tree"] = "tree"
    min_leaf: int | None = Field(None, ge=1, le=10**6, description="The fewest rows under a rule; larger is coarser.")
    max_depth: int = Field(24, ge=1, le=64, description="The most conditions in a rule.")

    def fit_one(self, samples: Samples, seed: int) -> TreesFit:
        if self.min_leaf is not None:
            grower, remainder = Grower(samples.x, seed), Remainder.of(samples, linear_trend=False)
            settings: dict[str, Any] = {"min_samples_leaf": self.min_leaf, "max_depth": self.max_depth}
            return remainder.explained_by(
                grower, [grower.grow(remainder.values, random_cuts=False, **settings)], 1, self
            )
        part = at_most(samples, TUNING_ROWS, seed)
        folds, least = inner_folds(part, seed), 1 + len(samples) // _MOST_LEAVES
        sizes = [least * size for size in (64, 32, 16, 8, 5, 3, 2, 1) if size == 1 or least * size < len(part)]
        learners = {size: partial(self.model_copy(update={"min_leaf": size}).fit_one, seed=seed) for size in sizes}
        tuning = tuning_record("min_leaf", sizes, [relative_error(learn, part, folds) for learn in learners.values()])
        fit = learners[tuning["chosen"]](samples)
        return fit.with_fields(details=[fit.details[0] | {"tuning": tuning}])
