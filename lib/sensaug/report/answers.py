"""The first screen of a study's report, in a process engineer's words."""

import pandas as pd

from sensaug.data.about import about
from sensaug.features.pieces import reach_of
from sensaug.messages import counted, listed
from sensaug.report.markup import Html, badge, prose, questions
from sensaug.report.names import inline, recipe_text
from sensaug.report.words import interval, number, signed
from sensaug.scoring.intervals import FEWEST_FAILURES, Gain, more_data_needed
from sensaug.scoring.verdicts import EVIDENT_REASONS
from sensaug.selection.arms import SYNTHETIC, sensitivities
from sensaug.selection.blending import BLEND
from sensaug.selection.choice import BASELINE, BESIDE
from sensaug.selection.comparison import AUGMENTED, PLAIN
from sensaug.summary import Study

MOST_TARGETS = 6
USABLE_PRECISION = 0.1
HEADLINES = {
    "helps": "Yes",
    "hurts": "No, it does harm",
    "no_gain": "Not by the {} that would matter",
    "unclear": "This test cannot tell",
}


def four_answers(study: Study, steps: pd.DataFrame, how_good: str, screening: pd.DataFrame | None = None) -> Html:
    synthetic = f" {does_synthetic_data_help(study)} {_for_simpler_models(study, screening)}".rstrip()
    answers: dict[str, str | Html] = {
        "Is the model good enough?": how_good,
        "What made it good?": what_made_it_good(study, steps),
        "Does synthetic data help?": badge(study.verdict.word) + prose(synthetic),
        "What next?": what_next(study),
    }
    return questions(answers)


def on_unseen_data(study: Study) -> str:
    """The opening of the first answer. Its figures are never those of a side that the test has picked."""
    return "On data that it had not seen" + ", and before any rows are added" * (study.comparison.delivered != PLAIN)


def how_good_a_regression(study: Study) -> str:
    quality, known = study.quality, about(study.data)
    errors: list[str] = []
    for target, row in quality.iterrows():
        unit = f" {known.units.get(str(target), '')}".rstrip()
        guess = "" if errors else "guessing the mean: "
        errors.append(f"{number(row['rmse'])}{unit} for {target} ({guess}{number(row['guessing'])}{unit})")
    said = f"{on_unseen_data(study)}, its typical error is {listed(errors, MOST_TARGETS)}."
    if unusable := list(quality.index[~quality["usable"]]):
        said += f" That is unusable for {listed(unusable)}, where it does not beat the mean."
    if late := reach_of(study.model.features)[1]:
        time = f" ({late * known.schema.step_seconds:g} s)" if known.schema.step_seconds else ""
        said += f" Each prediction comes {counted(late, 'step')}{time} late."
    return said


def what_made_it_good(study: Study, steps: pd.DataFrame) -> str:
    said = f"Against plain boosting, a standard method, {_effect(study, study.over_boosting)}."
    if study.over_boosting.low <= 0:
        return f"{said} " + ("It is clearly worse." if study.over_boosting.high < 0 else "That is no proven gain.")
    gains = steps.set_index("step")["gain"]
    model = gains.index.intersection(["The blend", "The best listed model"])[0]
    largest = str(gains[:model].diff().idxmax()).removeprefix("With ").replace("The ", "the ")
    return f"{said} The largest step towards that was {largest}."


def does_synthetic_data_help(study: Study) -> str:
    comparison, verdict = study.comparison, study.verdict
    names = study.results["model"].unique()
    model = "the blend" if BLEND in names else "the best listed model" if len(names) > 1 else "this model"
    if comparison.augmented(AUGMENTED):
        headline = HEADLINES[verdict.word].format(f"{100 * comparison.min_gain:g}%")
        said = f"{headline}. With it in {model}, {_effect(study, verdict.gain)}"
        said += "." if verdict.reason in EVIDENT_REASONS or verdict.word == "no_gain" else f", but {verdict.reason}."
    else:
        said = f"No kind of it clearly improved {model} on validation data."
        said += f" Also, {verdict.reason}." * (verdict.word == "unclear")
    helped = study.results[(study.results["verdict"] == "helps") & (study.results["model"] != BLEND)]
    if len(helped) and (len(names) > 1 or verdict.word != "helps"):
        cases = [
            inline(str(name)) + (f" ({listed(rows['target'], MOST_TARGETS)})" if len(comparison.targets) > 1 else "")
            for name, rows in helped.groupby("model", sort=False)
        ]
        said += f" Model by model, it helps: {listed(cases)}."
    return said


def what_next(study: Study) -> str:
    comparison, saved = study.comparison, study.comparison.predicted(study.comparison.delivered)
    if len(blocking := study.findings[study.findings["blocks_helps"]]):
        return f"Do not act on these scores yet. {blocking['text'].iloc[0]} {blocking['remedy'].iloc[0]}"
    plan = [_to_settle(study)] if study.verdict.word == "unclear" else []
    if doubt := _why_not_to_use(study):
        return " ".join([doubt, "Record more real data, or add sensors that are closer to the cause.", *plan])
    said = [_what_to_use(study)]
    if comparison.failure is not None and study.parameters.false_alarms_per_day is None:
        said.append("If that is too many false alarms, raise `--threshold` when you predict.")
    if (BESIDE, BASELINE) in comparison.rounds[-1].predicted:
        gain = comparison.gain(comparison.predicted((BESIDE, BASELINE)), saved)
        if gain.low > 0:
            said.append(f"The blend does better ({signed(gain.estimate, 0)}): leave `models` out to get it.")
    return " ".join(said + plan)


def index_entries(study: Study) -> dict[str, str]:
    """What the list of reports shows beside the verdict."""
    quality, gain, least = study.quality, study.over_boosting, study.comparison.min_gain
    if study.comparison.failure is None:
        low, high = (f"{value:.2f}" for value in quality["r2"].agg(["min", "max"]))
        said = f"R² {low}" if low == high else f"R² {low} to {high}"
    else:
        said = "Average precision {average_precision:.2f} (guessing {guessing:.3f})".format(**quality.iloc[0])
    return {
        "quality": said + ", not fit for use" * bool(_why_not_to_use(study)),
        "over_boosting": f"{signed(gain.estimate, least)} ({interval(gain.low, gain.high, least)})",
    }


def _why_not_to_use(study: Study) -> str:
    comparison, saved = study.comparison, study.comparison.delivered
    if comparison.unusable(comparison.predicted(saved)) == comparison.targets:
        return "Do not use this model."
    if comparison.failure is None:
        return ""
    alarmed = comparison.joined([one.alarmed(saved)[None] for one in comparison.rounds])[0]
    if alarmed.any() and (precision := (comparison.failure[alarmed] >= 0).mean()) < USABLE_PRECISION:
        return f"Do not rely on this detector yet: only {precision:.1%} of its alarmed rows are right."
    return ""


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
    comparison = study.comparison
    use = "Use the saved model"
    if unusable := comparison.unusable(comparison.predicted(comparison.delivered)):
        use += f" (but not for {listed(unusable)})"
    if comparison.delivered == PLAIN:
        return f"{use}, which has learnt from real rows alone."
    if comparison.delivered != AUGMENTED:
        return f"{use}, which repeats or weights real rows but has no synthetic ones."
    per = "real row" if comparison.failure is None else "failure row"
    texts = {recipe_text(recipe, per) for recipe in study.model.recipes.values() if recipe is not None}
    return f"{use}, which has learnt with {texts.pop() if len(texts) == 1 else 'the recipes listed below'}."


def _to_settle(study: Study) -> str:
    comparison, gain = study.comparison, study.verdict.gain
    if comparison.failure is None:
        have, unit = len(comparison.measured.groupby(level=["asset", "recording"])), "test recording"
        lacking = "longer test recordings"
    else:
        have, unit = len(set(comparison.failure) - {-1}), "test failure"
        lacking = f"at least {counted(FEWEST_FAILURES - have, 'more test failure')}"
    has_spare_blocks = len(comparison.rounds) == 1 and study.parameters.test is None
    each = " `test_blocks: each` tests on all the data that you have." * has_spare_blocks
    if gain.too_little:
        return f"A verdict on synthetic data needs {lacking}.{each}"
    if factor := more_data_needed(gain, comparison.min_gain):
        more = counted(int(float(f"{(factor - 1) * have:.2g}")), f"more {unit}")
        return f"About {more} like these would settle whether synthetic data helps.{each}"
    if gain.low > 0 and gain.estimate >= comparison.min_gain:
        return "More test data alone would not remove the doubt about synthetic data."
    return "Even 100 times the test data might not settle whether synthetic data helps."


def _effect(study: Study, gain: Gain) -> str:
    measures = {"mse": "squared error", "dev": "error of the integral", "average_precision": "average precision"}
    least, way = study.comparison.min_gain, "lower" if (gain.estimate >= 0) == gain.lower_is_better else "higher"
    size = f"{signed(gain.estimate, least).lstrip('+-')} {way}" if gain.estimate else "the same"
    span = interval(gain.low, gain.high, least)
    return f"the {measures[study.comparison.metric.name]} is {size} (95% interval of the gain: {span})"
