"""Plain names and sensible digits."""

import math
from numbers import Integral

from sensaug.augment.methods import METHODS
from sensaug.augment.oversampling import OVERSAMPLERS
from sensaug.augment.recipe import CLASS_WEIGHTS, COPIES, Ingredient, Recipe
from sensaug.messages import listed
from sensaug.scoring.intervals import Gain

NAMES = {
    "forest_simple": "Simple forest",
    "forest_complex": "Complex forest",
    "network_simple": "Simple network",
    "network_complex": "Complex network",
    "lstm": "LSTM",
    "boosting": "Gradient boosting",
    "forest": "Random forest",
    "logistic": "Logistic regression",
    "none": "Nothing added",
    "original": "Original",
    "recommended": "Recommended",
    "highest": "Highest",
    "quadratic": "Quadratic",
    "linear": "Linear",
    "rows": "Single rows",
    "differences": "Readings and differences",
    "changes": "Changes and rolling statistics",
    COPIES: "Plain copies",
    CLASS_WEIGHTS: "Class weights",
    **{name: method.label for name, method in METHODS.items()},
    **{name: method.label for name, method in OVERSAMPLERS.items()},
}


def name_of(key: str) -> str:
    return NAMES.get(key, key)


def inline(key: str) -> str:
    """A name as it stands within a sentence."""
    name = name_of(key)
    return name[0].lower() + name[1:] if key in NAMES and name[1].islower() else name


def number(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    if isinstance(value, Integral) or 1000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"


def percent(share: float) -> str:
    return f"{share:,.0%}".replace("-0%", "0%") if abs(share) < 100 else f"{'below -' if share < 0 else 'over '}9,999%"


def signed_percent(share: float) -> str:
    return ("+" if 0.005 <= share < 100 else "") + percent(share)


def span(low: float, high: float) -> str:
    """An end near zero keeps its sign, because the verdict turns on it."""
    return " to ".join(f"{end:+.1%}" if 0 < abs(end) < 0.005 else signed_percent(end) for end in (low, high))


def with_interval(gain: Gain) -> str:
    return f"{signed_percent(gain.estimate)} (95% interval {span(gain.low, gain.high)})"


def exponent_name(exponent: float) -> str:
    return {0: "Equal", 1: "Linear", 2: "Quadratic", math.inf: "Highest"}.get(exponent, f"Power {exponent:g}")


def recipe_text(recipe: Recipe, per: str = "real row", most: int = 3) -> str:
    if not recipe.ingredients:
        return "nothing added"
    if not recipe.ratio:
        return inline(recipe.ingredients[0].name)
    ingredients = sorted(recipe.ingredients, key=lambda ingredient: -ingredient.share)
    parts = [_ingredient_text(ingredient, len(ingredients) > 1) for ingredient in ingredients]
    focus = ", drawn more from unusual segments" if recipe.focus else ""
    return f"{recipe.ratio:g} added {'row' if recipe.ratio == 1 else 'rows'} per {per}{focus}: {listed(parts, most)}"


def _ingredient_text(ingredient: Ingredient, with_share: bool) -> str:
    steps = []
    for step in ingredient.steps:
        method = METHODS.get(step.method) or OVERSAMPLERS.get(step.method)
        settings = [f"at {step.strength:g}"] if method and method.other_strengths else []
        if step.segment != getattr(method, "segment", None):
            settings.append("by segment")
        steps.append(" ".join([inline(step.method), *settings]))
    share = percent(ingredient.share) if ingredient.share >= 0.01 else "under 1%"
    return (f"{share} " if with_share else "") + " + ".join(steps)
