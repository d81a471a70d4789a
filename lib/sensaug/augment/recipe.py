"""A recipe says which synthetic data to add and how much. Both studies choose one per model."""

from collections.abc import Mapping
from dataclasses import dataclass

from sensaug.augment.weights import mixture_weights, whole_counts

COPIES = "copies"
CLASS_WEIGHTS = "class_weights"


@dataclass(frozen=True)
class Step:
    """One method with its settings."""

    method: str
    strength: float | None = None
    segment: int | None = None


@dataclass(frozen=True)
class Ingredient:
    """A chain of methods, applied one after the other, and its share of the added rows."""

    steps: tuple[Step, ...]
    share: float = 1.0

    @property
    def name(self) -> str:
        return "+".join(step.method for step in self.steps)


@dataclass(frozen=True)
class Recipe:
    """`ratio` is added rows per real row (per real failure row in a stream). No ingredients: add nothing."""

    ingredients: tuple[Ingredient, ...] = ()
    ratio: float = 0.0
    focus: float = 0.0  # above 0, segments in which the target is far from its usual level give more of the rows

    @classmethod
    def of(cls, *steps: Step, ratio: float) -> "Recipe":
        return cls((Ingredient(steps),), ratio)

    @classmethod
    def mixed(cls, sensitivities: Mapping["Recipe", float], exponent: float, ratio: float) -> "Recipe":
        """Single-ingredient recipes mixed by the weighting rule."""
        singles = {single.ingredients[0].name: single for single in sensitivities}
        shares = mixture_weights({name: sensitivities[single] for name, single in singles.items()}, exponent)
        ingredients = tuple(Ingredient(singles[name].ingredients[0].steps, share) for name, share in shares.items())
        return cls(ingredients, ratio if ingredients else 0.0)

    @property
    def is_synthetic(self) -> bool:
        return any(ingredient.name not in (COPIES, CLASS_WEIGHTS) for ingredient in self.ingredients)

    def counts(self, real_rows: int) -> list[int]:
        return whole_counts([ingredient.share for ingredient in self.ingredients], round(self.ratio * real_rows))


NOTHING = Recipe()
