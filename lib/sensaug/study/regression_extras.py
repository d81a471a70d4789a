"""What a regression study adds once its choices are fixed: two further checks, and the model to hand over."""

import numpy as np
import pandas as pd

from sensaug.augment.recipe import NOTHING
from sensaug.data.recordings import Recordings
from sensaug.study import regression_jobs as jobs
from sensaug.study.parameters import RegressionParameters
from sensaug.study.regression_fits import Fits
from sensaug.study.regression_verdict import Judge
from sensaug.study.saved import Ensemble, RegressionModel
from sensaug.study.search import Case, Choice, Contest, Search, handed_over

REAL_SHARES = (0.25, 0.5)


def errors_by_real_data(
    fits: Fits, search: Search, choices: dict[Case, Choice], contests: dict[str, Contest]
) -> pd.DataFrame:
    """The winning models' validation error with less real data: the slope says what recording more would bring."""
    arms = [
        (case, name, recipe)
        for (case, _), _ in contests.values()
        for name, recipe in [("plain", NOTHING), ("augmented", choices[case].candidate)]
        if name == "plain" or recipe.is_synthetic
    ]
    requests = [(case, recipe, trial) for case, _, recipe in arms for trial in range(search.trials)]
    errors = {share: fits.validate(requests, "Trying less real data", share) for share in REAL_SHARES}
    errors[1.0] = [search.known[request] for request in requests]
    return pd.DataFrame(
        {"model": case[0], "target": case[1], "arm": name, "share": share, "error": error}
        for share, found in errors.items()
        for (case, name, _), error in zip(arms, np.reshape(found, (len(arms), -1)).mean(axis=1), strict=True)
    )


def errors_under_faults(fits: Fits, contests: dict[str, Contest], judge: Judge) -> pd.DataFrame:
    shown = [pair for contest in contests.values() for pair in handed_over(contest).items()]
    wanted = [arm for _, arm in shown]
    found = fits.final(jobs.errors_under_faults, wanted, "Testing sensor faults")
    rows = []
    for name, (case, arm) in shown:
        errors, at = found[case, arm]
        faults = {fault: values[at] for fault, values in errors[fits.parameters.metric].items()}
        rows.append({"target": case[1], "model": case[0], "arm": name, "clean": judge.score((case, arm)), **faults})
    return pd.DataFrame(rows)


def saved_model(
    parameters: RegressionParameters, data: Recordings, fits: Fits, contests: dict[str, Contest]
) -> RegressionModel:
    wanted = [pair for contest in contests.values() for pair in handed_over(contest).items()]
    found = fits.final(jobs.fit, [arm for _, arm in wanted], "Collecting the models")
    ensembles: dict[str, dict[str, Ensemble]] = {"plain": {}, "recommended": {}}
    for name, ((model, target), recipe) in wanted:
        repeats, at = found[(model, target), recipe]
        ensembles[name][target] = Ensemble(model, recipe, [predictors[at] for predictors in repeats])
    return RegressionModel(
        reading=parameters.file_options(),
        inputs=data.inputs,
        encoder=fits.encoder,
        step_seconds=data.step_seconds,
        seed=parameters.seeds[0],
        recommended=ensembles["recommended"],
        plain=ensembles["plain"],
        window=parameters.before_and_after,
        fixed=fits.train.fixed.tolist(),
        axes=fits.train.axes,
    )
