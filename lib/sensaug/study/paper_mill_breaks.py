"""Running the IMSDA paper's case study, and judging IMSDA on its time blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.options import StreamOptions
from sensaug.data.streams import load_stream
from sensaug.scoring.alarms import average_precision, run_numbers
from sensaug.scoring.verdicts import Evidence, Verdict, decide_each
from sensaug.study import paper_mill as case
from sensaug.study.failure_verdict import evidence
from sensaug.study.parameters import PaperMillParameters, StudyParameters, checked
from sensaug.study.result import Record
from sensaug.study.runner import Runner


@dataclass(frozen=True)
class CaseStudy:
    parameters: PaperMillParameters
    record: Record
    table: pd.DataFrame
    seconds: np.ndarray
    paper_tables: dict[str, pd.DataFrame]
    shuffled: pd.DataFrame
    in_blocks: pd.DataFrame
    verdicts: dict[str, Verdict]  # per detector


def paper_mill_breaks(**parameters: Any) -> CaseStudy:
    given = checked(PaperMillParameters, parameters)
    with Runner(given.workers, given.scheduler) as run:
        # The detectors see single rows, so gaps in time are no concern.
        stream = load_stream(
            StreamOptions(
                data=given.data, label="y", failure="1", max_gap="365d", inputs=[*case.SENSORS, case.GRADE_COLUMN]
            )
        )
        table = stream.table.reset_index(drop=True).astype({case.GRADE_COLUMN: int}).assign(y=stream.failed.astype(int))
        paper_tables = {"7": case.table_7(table, run, given.grades), "9": case.table_9(table, run, given.grades)}
        shuffled, in_blocks = (
            scores(table, run, given.grades) for scores in (case.shuffled_fold_scores, case.time_block_scores)
        )
        family = [_evidence(in_blocks[in_blocks["detector"] == name]) for name in case.DETECTORS]
        verdicts = dict(zip(case.DETECTORS, decide_each(family, StudyParameters().min_gain), strict=True))
        assert stream.seconds is not None
        return CaseStudy(
            given,
            Record.of(given, stream.about, run),
            table,
            stream.seconds,
            paper_tables,
            shuffled,
            in_blocks,
            verdicts,
        )


def _evidence(scores: pd.DataFrame) -> Evidence:
    """Nothing is chosen here, so there is no validation data. IMSDA must beat the better of the two cheap arms."""
    by_arm = scores.pivot(index=["row", "y"], columns="arm", values="score")
    failed = by_arm.index.get_level_values("y").to_numpy() == 1
    arms = {name: by_arm[name].to_numpy()[None] for name in by_arm}
    cheap = max((case.NOTHING, case.COPIES), key=lambda name: average_precision(failed, arms[name][0]))
    return evidence(run_numbers(failed), arms[case.AFTER_SPLIT], arms[cheap], arms[case.NOTHING], True, ())
