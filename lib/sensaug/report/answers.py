"""The first screen of a study's report, in a process engineer's words."""

import pandas as pd

from sensaug.data.about import about
from sensaug.features.pieces import reach_of
from sensaug.messages import counted, listed
from sensaug.report.markup import Html, badge, prose, tag
from sensaug.report.names import inline, recipe_text
from sensaug.report.outcomes import interval, signed
from sensaug.report.words import number
from sensaug.scoring.intervals import FEWEST_FAILURES, Gain, more_data_needed
from sensaug.scoring.verdicts import EVIDENT_REASONS
from sensaug.selection.arms import SYNTHETIC, sensitivities
from sensaug.selection.blending import BLEND
from sensaug.selection.choice import BASELINE, BESIDE
from sensaug.selection.comparison import AUGMENTED, PLAIN
from sensaug.selection.references import BLEND_BESIDE
from sensaug.summary import Study

MOST_TARGETS = 6
HEADLINES = {
    "helps": "Yes",
    "hurts": "No, it does harm",
    "no_gain": "Not by the {} that would matter",
    "unclear": "This test cannot tell",
}


def four_answers(study: Study, steps: pd.DataFrame, how_good: str, screening: pd.DataFrame | None = None) -> Html:
    answers = {
        "Is the model good enough?": prose(how_good),
        "What made it good?": prose(what_made_it_good(study, steps)),
        "Does synthetic data help?": badge(study.verdict.word)
        + prose(f" {does_synthetic_data_help(study)} {_for_simpler_models(study, screening)}".rstrip()),
        "What next?": prose(what_next(study)),
    }
    return sum((tag("p", tag("b", f"{question} "), answer) for question, answer in answers.items()), Html())


def how_good_a_regression(study: Study) -> str:
    quality, known = study.quality, about(study.data)
    errors: list[str] = []
    for target, row in quality.iterrows():
        unit = f" {known.units.get(str(target), '')}".rstrip()
        guess = "" if errors else "guessing the mean: "
        errors.append(f"{number(row['rmse'])}{unit} for {target} ({guess}{number(row['guessing'])}{unit})")
    said = f"On data that it had not seen, its typical error is {listed(errors, MOST_TARGETS)}."
    if unusable := list(quality.index[~quality["usable"]]):
        said += f" It is unusable for {listed(unusable)}, where it does not beat the mean."
    if late := reach_of(study.model.features)[1]:
        time = f" ({late * known.schema.step_seconds:g} s)" if known.schema.step_seconds else ""
        said += f" Each prediction comes {counted(late, 'step')}{time} late."
    return said


def what_made_it_good(study: Study, steps: pd.DataFrame) -> str:
    comparison = study.comparison
    gain = comparison.gain(comparison.predicted(comparison.delivered), study.boosting)
    said = f"Against plain boosting, a standard method, {_effect(study, gain)}."
    left_out = [BLEND_BESIDE, *["With synthetic data"] * (comparison.delivered != AUGMENTED)]
    rises = steps.set_index("step")["gain"].drop(left_out, errors="ignore").diff()
    if gain.low <= 0:
        return f"{said} That is no proven gain."
    largest = str(rises.idxmax()).removeprefix("With ").replace("The ", "the ")
    return f"{said} The largest step towards that was {largest}."


def does_synthetic_data_help(study: Study) -> str:
    comparison, verdict = study.comparison, study.verdict
    model = "the blend" if BLEND in set(study.results["model"]) else "the best listed model"
    if comparison.augmented(AUGMENTED):
        headline = HEADLINES[verdict.word].format(f"{100 * comparison.min_gain:g}%")
        said = f"{headline}. With it in {model}, {_effect(study, verdict.gain)}"
        said += "." if verdict.reason in EVIDENT_REASONS or verdict.word == "no_gain" else f", but {verdict.reason}."
    else:
        said = f"No kind of it clearly improved {model} on validation data."
        said += f" Also, {verdict.reason}." * (verdict.word == "unclear")
    helped = study.results[(study.results["verdict"] == "helps") & (study.results["model"] != BLEND)]
    if len(helped) and (len(study.results["model"].unique()) > 1 or verdict.word != "helps"):
        cases = [
            inline(str(name)) + (f" ({listed(rows['target'], 3)})" if len(comparison.targets) > 1 else "")
            for name, rows in helped.groupby("model", sort=False)
        ]
        said += f" Model by model, it helps: {listed(cases)}."
    return said


def what_next(study: Study) -> str:
    comparison, verdict = study.comparison, study.verdict
    if len(blocking := study.findings[study.findings["blocks_helps"]]):
        return f"Do not act on these scores yet. {blocking['text'].iloc[0]} {blocking['remedy'].iloc[0]}"
    if not study.quality["usable"].any():
        return "Do not use this model. Record more real data, or add sensors that are closer to the cause."
    said = [_what_to_use(study)]
    if (BESIDE, BASELINE) in comparison.rounds[-1].predicted:
        gain = comparison.gain(comparison.predicted((BESIDE, BASELINE)), comparison.predicted(comparison.delivered))
        if gain.low > 0:
            said.append(f"The blend does better still ({signed(gain.estimate, 0)}): leave `models` out to get it.")
    if verdict.word == "unclear":
        said.append(_to_settle(study))
    return " ".join(filter(None, said))


def index_entries(study: Study) -> dict[str, str]:
    """What the list of reports shows beside the verdict."""
    comparison, quality, least = study.comparison, study.quality, study.comparison.min_gain
    if comparison.failure is None:
        low, high = (f"{value:.2f}" for value in quality["r2"].agg(["min", "max"]))
        said = f"R² {low}" if low == high else f"R² {low} to {high}"
    else:
        said = "Average precision {average_precision:.2f} (guessing {guessing:.3f})".format(**quality.iloc[0])
    gain = comparison.gain(comparison.predicted(comparison.delivered), study.boosting)
    return {
        "quality": said + ", unusable" * (not quality["usable"].any()),
        "over_boosting": f"{signed(gain.estimate, least)} ({interval(gain.low, gain.high, least)})",
    }


def _for_simpler_models(study: Study, screening: pd.DataFrame | None) -> str:
    """Synthetic data does most for small models, which a study of the blend sees only on validation data."""
    if screening is None or study.parameters.models or study.verdict.word == "helps":
        return ""
    gains = sensitivities(screening, study.comparison.rounds[-1].validation)
    sure = gains[gains["kind"] == SYNTHETIC].groupby("arm")["sure"].mean()
    if not (sure >= 2 * study.comparison.min_gain).any():
        return ""
    method = inline(str(sure.idxmax()))
    return f"For a small model, validation points to {method}: list yours under `models` to test that."


def _what_to_use(study: Study) -> str:
    if study.comparison.delivered == PLAIN:
        return "Use the saved model, which has learnt from real rows alone."
    if study.comparison.delivered != AUGMENTED:
        return "Use the saved model, which repeats or weights real rows but has no synthetic ones."
    per = "real row" if study.comparison.failure is None else "failure row"
    texts = {recipe_text(recipe, per) for recipe in study.model.recipes.values() if recipe is not None}
    return (
        f"Use the saved model, which has learnt with {texts.pop() if len(texts) == 1 else 'the recipes listed below'}."
    )


def _to_settle(study: Study) -> str:
    comparison, gain = study.comparison, study.verdict.gain
    if comparison.failure is None:
        have, unit = len(comparison.measured.groupby(level=["asset", "recording"])), "test recording"
    else:
        have, unit = len(set(comparison.failure) - {-1}), "test failure"
    each = " `test_blocks: each` tests on all the data that you have." * (
        len(comparison.rounds) == 1 and study.parameters.test is None
    )
    if gain.too_little:
        more = (
            counted(FEWEST_FAILURES - have, "more test failure")
            if comparison.failure is not None
            else "longer test recordings"
        )
        return f"A verdict on synthetic data needs at least {more}.{each}".replace("at least longer", "longer")
    if factor := more_data_needed(gain, comparison.min_gain):
        more = counted((factor - 1) * have, f"more {unit}")
        return f"About {more} like these would settle whether synthetic data helps.{each}"
    if gain.low > 0 and gain.estimate >= comparison.min_gain:
        return "More test data alone would not remove the doubt about synthetic data."
    return "Even 100 times the test data might not settle whether synthetic data helps."


def _effect(study: Study, gain: Gain) -> str:
    measure = {"mse": "squared error", "dev": "error of the integral"}.get(
        study.comparison.metric.name, "average precision"
    )
    least, way = study.comparison.min_gain, "lower" if (gain.estimate >= 0) == gain.lower_is_better else "higher"
    size = signed(gain.estimate, least).lstrip("+-")
    return f"the {measure} is {size} {way} (95% interval of the gain: {interval(gain.low, gain.high, least)})"
