"""From a gain and its interval to one of four words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sensaug.scoring.intervals import LEVEL, Gain

ABOVE_ZERO = "the whole interval lies above zero"
BELOW_ZERO = "the whole interval lies below zero"
AROUND_ZERO = "the gain cannot be told from zero"
ONE_OF_MANY = "among this many comparisons, such a result may be chance"
OTHER_MODEL = "the gain may come from the choice of model, not from synthetic data"
# These need no saying where the interval itself is shown.
EVIDENT_REASONS = (ABOVE_ZERO, BELOW_ZERO, AROUND_ZERO)


@dataclass(frozen=True)
class Evidence:
    """All that a verdict rests on."""

    gain: Gain
    augmented: bool  # whether validation chose synthetic data at all
    too_little: str = ""  # why the test data cannot settle anything, if so
    objections: tuple[str, ...] = ()  # why a gain could not be trusted


@dataclass(frozen=True)
class Verdict:
    word: str
    reason: str
    gain: Gain


def decide(evidence: Evidence, min_gain: float) -> Verdict:
    gain = evidence.gain
    certain = gain.p_value < 1 - LEVEL
    least = f"{100 * min_gain:g}%, the least gain that matters"
    if too_little := evidence.too_little or (gain.too_little if evidence.augmented else ""):
        word, reason = "unclear", too_little
    elif not evidence.augmented:
        word, reason = "no_gain", "no synthetic data did clearly better on validation data"
    elif certain and gain.estimate < 0:
        word, reason = "hurts", BELOW_ZERO
    elif gain.high < min_gain:
        word, reason = "no_gain", f"the interval ends at {percent(gain.high, min_gain)}, short of {least}"
    elif not certain:
        word, reason = "unclear", AROUND_ZERO if gain.low <= 0 else ONE_OF_MANY
    elif evidence.objections:
        word, reason = "unclear", evidence.objections[0]
    elif gain.estimate < min_gain:
        word, reason = "unclear", f"the estimate is {percent(gain.estimate, min_gain)}, short of {least}"
    else:
        word, reason = "helps", ABOVE_ZERO
    return Verdict(word, reason, gain)


def decide_each(family: Sequence[Evidence], min_gain: float) -> list[Verdict]:
    """Verdicts on several comparisons, Holm-adjusted over those in which synthetic data was chosen."""
    adjusted = iter(holm([evidence.gain.p_value for evidence in family if evidence.augmented]))
    return [
        decide(replace(one, gain=replace(one.gain, p_value=next(adjusted))) if one.augmented else one, min_gain)
        for one in family
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def percent(gain: float, min_gain: float = 0.0) -> str:
    """A gain in whole percent, or with as many decimals as show on which side of zero and `min_gain` it lies.

    >>> percent(0.123, 0.05), percent(0.0496, 0.05), percent(-0.002, 0.05)
    ('12%', '4.96%', '-0.2%')
    """
    marks = np.round([0, 100 * min_gain], 9)
    for decimals in range(7):
        shown = round(100 * gain, decimals)
        if (np.sign(shown - marks) == np.sign(round(100 * gain, 9) - marks)).all():
            break
    return f"{shown + 0.0:.{decimals}f}%"
