"""What each method does to a signal."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import welch

from sensaug.augment.low_rank import reconstruct, similarity_table
from sensaug.augment.methods import METHODS, PAPER_METHODS
from sensaug.messages import listed
from sensaug.report import plots
from sensaug.report.markup import Html, bullets, tag
from sensaug.report.page import Page
from sensaug.report.signals import time_axis, with_unit
from sensaug.report.words import name_of
from sensaug.study.gallery import Gallery


class GalleryReport(Page):
    notebook = "augmentation_gallery"
    title = "Augmentation gallery"
    question = "What does each method do to a signal?"

    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery.record, gallery.parameters.out)
        self.gallery = gallery

    def summary(self) -> dict[str, Any]:
        return {"verdict": None, "key_figure": f"{len(METHODS)} methods for recordings, and IMSDA for failures"}

    def answer(self) -> Html:
        return self.opening(
            None,
            f"This page shows {len(METHODS)} methods on the signal {self.gallery.channel}, and IMSDA on "
            "simulated failures.",
            "Choose methods whose output your machine could have produced.",
            "Whether one helps is a question for `regression_study` or `failure_study`.",
        )

    def methods(self, from_paper: bool) -> Html:
        names = [name for name in METHODS if (name in PAPER_METHODS) == from_paper]
        data = pd.concat(self._in_time(name) for name in names)
        spectra = pd.concat(self._in_spectrum(name) for name in names)
        kind = "paper" if from_paper else "machine"
        return (
            bullets(f"{name_of(name)} (`{name}`): {str(METHODS[name].__doc__).splitlines()[0]}" for name in names)
            + self.figure(
                f"{kind}_methods",
                data,
                plots.lines(data, columns=1, height=1.5),
                "One draw of each method at its usual strength.",
                f"Real and synthetic signals for {listed(map(name_of, names))}.",
            )
            + self.figure(
                f"{kind}_spectra",
                spectra,
                plots.lines(spectra, height=1.8, log="y"),
                "The power spectra of the same draws.",
                "Spectra of the real and synthetic signals.",
            )
        )

    def imsda(self) -> Html:
        block = self.gallery.failures
        similarity = similarity_table(block, standardise=True)
        ranks = sorted({1, similarity.columns[len(similarity.columns) // 2], similarity.columns[-2]})
        versions = {"Real": block} | {f"Rank {rank}": reconstruct(block, rank, standardise=True) for rank in ranks}
        data = pd.concat(
            pd.DataFrame(
                {
                    "sensor": sensor,
                    "series": name,
                    "Failure, in time order": np.arange(len(block)) + 1,
                    "Reading (no unit)": rows[sensor].to_numpy(),
                }
            )
            for sensor in block.columns[:2]
            for name, rows in versions.items()
        )
        table = similarity.add_prefix("Rank ").rename_axis(index="Sensor", columns=None)
        caption = (
            "Each sensor's correlation with its rebuilt values, for simulated failures. Every rank below full gives "
            "new rows, in which a random half of the sensors that reach the threshold are rebuilt and the others real."
        )
        return self.table(
            "similarity", table.reset_index(), caption, dict.fromkeys(table, "{:.2f}".format)
        ) + self.figure(
            "imsda",
            data,
            plots.lines(data, markers=True, height=2.4),
            "Simulated failures, real and rebuilt at three ranks.",
            "Two sensors, real and rebuilt.",
        )

    def sliders(self) -> Any:
        """Try a method live. This needs a running kernel, so the page leaves it out."""
        import ipywidgets

        method = ipywidgets.Dropdown(options=[(name_of(name), name) for name in METHODS], description="Method")
        strength = ipywidgets.FloatSlider(0.2, min=0, max=1, step=0.01, continuous_update=False, description="Strength")
        seed = ipywidgets.IntSlider(0, min=0, max=20, continuous_update=False, description="Seed")
        # Not an Output widget, as in `ipywidgets.interactive`: with one, papermill now and then waits for ever.
        view = ipywidgets.HTML()

        def redraw(*_: object) -> None:
            name = method.value
            settings = {"strength": min(strength.value, METHODS[name].max_strength), "random_state": seed.value}
            pictures = [
                plots.lines(self._in_time(name, **settings)),
                plots.lines(self._in_spectrum(name, **settings), log="y"),
            ]
            images = (tag("img", src=picture, alt=name_of(name)) for picture in pictures)
            view.value = tag("div", *images, class_="sensaug").markup

        for control in (method, strength, seed):
            control.observe(redraw, "value")
        redraw()
        return ipywidgets.VBox([method, strength, seed, view])

    def _in_time(self, method: str, **settings: Any) -> pd.DataFrame:
        parts = []
        for kind, values in self.gallery.real_and_synthetic(method, **settings).items():
            label, time = time_axis(np.arange(len(values)), self.gallery.step_seconds)
            unit = with_unit(self.gallery.channel, self.record.about.units)
            parts.append(pd.DataFrame({"method": name_of(method), "kind": kind, label: time, unit: values}))
        return pd.concat(parts)

    def _in_spectrum(self, method: str, **settings: Any) -> pd.DataFrame:
        parts, step = [], self.gallery.step_seconds
        for kind, values in self.gallery.real_and_synthetic(method, **settings).items():
            frequency, power = welch(values, 1 / (step or 1), nperseg=min(128, len(values)))
            label = "Frequency (Hz)" if step else "Cycles per row"
            parts.append(
                pd.DataFrame({"method": name_of(method), "kind": kind, label: frequency, "Power density": power})
            )
        return pd.concat(parts)
