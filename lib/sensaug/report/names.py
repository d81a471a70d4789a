"""Plain names for models, feature sets and recipes."""

from typing import Any

from sensaug.augment.methods import METHODS, OVERSAMPLERS
from sensaug.augment.weights import whole_counts
from sensaug.messages import listed
from sensaug.models.augmented import CLASS_WEIGHTS

NAMES = {
    "blend": "The blend",
    "boosting": "Gradient boosting",
    "forest": "Random forest",
    "extra_trees": "Extra trees",
    "forest_simple": "Simple forest",
    "forest_complex": "Complex forest",
    "network_simple": "Simple network",
    "network_complex": "Complex network",
    "network_sparse": "Sparse network",
    "focused_boosting": "Focused boosting",
    "boosting_on_readings": "Boosting on the readings",
    "kernel": "Likeness to known failures",
    "network_and_trees": "Network and trees",
    "sparser_network_and_trees": "Sparser network and trees",
    "lstm": "LSTM",
    "logistic": "Logistic regression",
    "ridge": "Ridge",
    "scout": "A quick scout model",
    "none": "Nothing added",
    "copies": "Plain copies",
    "taught": "Taught rows",
    "mixture": "Mixture",
    "rows": "Single rows",
    CLASS_WEIGHTS: "Class weights",
    **{name: method.label for name, method in (METHODS | OVERSAMPLERS).items()},
}


def name_of(key: str) -> str:
    """
    >>> name_of("boosting/own_axis"), name_of("noise at 0.3"), name_of("more taught")
    ('Gradient boosting (own axis)', 'Noise at 0.3', 'More taught rows')
    """
    model, _, features = key.rpartition("/")
    if model and features == "all":
        return name_of(model)
    if model:
        return f"{name_of(model)} ({inline(features).replace('_', ' ')})"
    if key.startswith("more "):
        return f"More {inline(key.removeprefix('more '))}"
    if key.endswith(" copies"):
        return f"Plain copies, {key.removesuffix(' copies')} per row"
    method, at, strength = key.partition(" at ")
    return NAMES.get(method, method) + at + strength


def inline(key: str) -> str:
    """A name as it stands within a sentence."""
    name = name_of(key)
    return (
        name[0].lower() + name[1:]
        if key.partition("/")[0].partition(" at ")[0] in NAMES and name[1].islower()
        else name
    )


def recipe_text(recipe: Any, per: str = "real row") -> str:
    if recipe is None or recipe == CLASS_WEIGHTS:
        return inline(recipe or "none")
    parts, names = [], sorted(recipe.weights, key=lambda name: -recipe.weights[name])
    for name, share in zip(names, whole_counts([recipe.weights[name] for name in names], 100), strict=True):
        sampler = recipe.samplers[name]
        strength = f" at {sampler.strength:g}" if getattr(sampler, "other_strengths", ()) else ""
        parts.append((f"{share}% " if share else "under 1% ") * (len(names) > 1) + inline(name) + strength)
    return f"{recipe.ratio:g} added {'row' if recipe.ratio == 1 else 'rows'} per {per}: {listed(parts, len(parts))}"
