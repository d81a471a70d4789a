"""Figures from tidy tables, whose columns count by position. Each takes `ax=` and returns what it drew on.

The style is set on those Axes alone, and never in rcParams, so a user's own plots stay as they are.
"""

import math
from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter
lazy import scikit_posthocs

from sensaug.messages import InputError

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too, for print.
COLOURS = ["#333333", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = "osD^vP*X"
DASHED: dict[str, Any] = {"color": "#888888", "linewidth": 0.8, "linestyle": "--"}
WIDTH = 7.2


def lines(
    data: pd.DataFrame,
    *,
    ax: Any = None,
    columns: int = 2,
    height: float = 2.2,
    markers: bool = False,
    dots: Sequence[str] = (),
    log: str = "",
    level: float | None = None,
    diagonal: bool = False,
) -> Any:
    """Columns: [[panel,] series,] x, y. A fifth gives each panel its own y label. Several panels give an array of Axes.

    The names of x and y label the axes. Series in `dots` have no line. `log` holds "x", "y" or both.
    """
    table = _named(data, ["panel", "series", "x", "y", "label"][: max(4, data.shape[1])])
    x_label, y_label = data.columns[:4][-2:]
    panels, names = list(table.groupby("panel", sort=False)), list(table["series"].unique())
    axes, handles = _axes(ax, len(panels), columns, height), {}
    for place, (one, (title, rows)) in enumerate(zip(axes, panels, strict=True)):
        for name, points in rows.groupby("series", sort=False):
            at = names.index(name)
            [handles[name]] = one.plot(
                points["x"] if points["x"].dtype.kind != "O" else points["x"].map(_text),
                points["y"],
                color=COLOURS[at % len(COLOURS)],
                marker=MARKERS[at % len(MARKERS)] if markers or name in dots else "",
                linestyle="" if name in dots else "-" if at < len(COLOURS) else "--",
                linewidth=1.5 if len(points) < 200 else 0.9,
                markersize=4,
            )
        if level is not None:
            one.axhline(level, **DASHED)
        if diagonal:
            one.axline((0.01, 0.01), (0.1, 0.1), **DASHED)
        one.set_xlabel(_text(x_label) if place >= len(panels) - columns else "")
        one.set_ylabel(_text(rows["label"].iloc[0] if "label" in rows else y_label, 26))
        _title(one, title, 80 // min(columns, len(panels)) - 4)
        one.yaxis.set_major_locator(MaxNLocator(4))
        _x_ticks(one, rows["x"])
        for name in log:
            _log_scale(one, name)
    _legend(axes[0], {name: handles[name] for name in names}, above=ax is None)
    return axes if len(axes) > 1 else axes[0]


def bars(data: pd.DataFrame, *, ax: Any = None, columns: int = 2, height: float = 2.6) -> Any:
    """Columns: [[panel,] series,] category, value. Several panels give an array of Axes, on one scale."""
    table = _named(data, ["panel", "series", "category", "value"])
    panels, names = list(table.groupby("panel", sort=False)), list(table["series"].unique())
    axes, handles = _axes(ax, len(panels), columns, height), {}
    reach = 1.05 * np.nanmin([0, table["value"].min()]), 1.05 * np.nanmax([0, table["value"].max()])
    for one, (title, rows) in zip(axes, panels, strict=True):
        categories, thickness = list(rows["category"].unique()), 0.8 / len(names)
        for name, part in rows.groupby("series", sort=False):
            at = names.index(name)
            places = part["category"].map(categories.index) + (at - (len(names) - 1) / 2) * thickness
            colour = COLOURS[at % len(COLOURS) if len(names) > 1 else 1]
            handles[name] = one.barh(places, part["value"], thickness, color=colour)
        _rows(one, categories)
        _title(one, title, 80 // min(columns, len(panels)) - 4)
        one.set(xlabel=_text(data.columns[-1]), xlim=reach if any(reach) else (0, 1))
        one.xaxis.set_major_locator(MaxNLocator(5, integer=rows["value"].dtype.kind == "i"))
    _legend(axes[0], {name: handles[name] for name in names}, above=ax is None)
    return axes if len(axes) > 1 else axes[0]


def intervals(
    data: pd.DataFrame,
    label: str | None = None,
    *,
    ax: Axes | None = None,
    percent: bool = False,
    log: bool = False,
    reference: float | None = None,
    least: float | None = None,
) -> Axes:
    """Columns: name, estimate, low, high, and perhaps a series that colours the dots.

    `reference` is a solid line and `least` a dashed one. With `percent` the values are gains: the reference is zero,
    and a far end of an interval runs off the edge.
    """
    table = _named(data, ["name", "estimate", "low", "high", "series"][: data.shape[1]])
    [one], handles = _axes(ax, 1, 1, 0.3 + 0.28 * len(table)), {}
    for at, (name, rows) in enumerate(table.groupby(table.get("series", np.zeros(len(table))), sort=False)):
        colour = COLOURS[(at + 1) % len(COLOURS)]
        one.hlines(rows.index, rows["low"].astype(float), rows["high"].astype(float), color=colour, linewidth=2)
        [handles[name]] = one.plot(rows["estimate"], rows.index, MARKERS[at % len(MARKERS)], color=colour)
    if percent or reference is not None:
        one.axvline(reference or 0, color=COLOURS[0], linewidth=1)
    if least is not None:
        one.axvline(least, color=COLOURS[2], linewidth=1, linestyle="--")
    if percent:
        left, right = one.get_xlim()
        one.set_xlim(
            max(left, min(-1, table["estimate"].min()) - 0.05), min(right, max(2, table["estimate"].max()) + 0.05)
        )
        one.xaxis.set_major_formatter(PercentFormatter(1))
    if log:
        _log_scale(one, "x")
    _rows(one, table["name"])
    one.set_xlabel(_text(label or data.columns[1], 60))
    _legend(one, handles, above=ax is None)
    return one


def spans(data: pd.DataFrame, label: str = "Row", *, ax: Axes | None = None) -> Axes:
    """Columns: row (such as a fold), kind (such as its use), start, stop. Each stretch has the colour of its kind."""
    table = _named(data, ["row", "kind", "start", "stop"])
    rows = list(table["row"].unique())
    [one], handles = _axes(ax, 1, 1, 0.5 + 0.3 * len(rows)), {}
    for at, (kind, part) in enumerate(table.groupby("kind", sort=False)):
        colour = COLOURS[(at + 1) % len(COLOURS)]
        places, widths = part["row"].map(rows.index), part["stop"] - part["start"]
        handles[kind] = one.barh(places, widths, 0.7, left=part["start"], color=colour)
    _rows(one, rows)
    _x_ticks(one, pd.concat([table["start"], table["stop"]]))
    one.set_xlabel(_text(label))
    _legend(one, handles, above=ax is None)
    return one


def critical_difference(ranks: pd.Series, pairwise: pd.DataFrame, distance: float, *, ax: Axes | None = None) -> Axes:
    """Mean ranks, with a bar across those that the `pairwise` p-values cannot tell apart."""
    [one] = _axes(ax, 1, 1, max(2.2, 0.16 * len(ranks)))
    ranks, pairwise = ranks.rename(_text), pairwise.rename(index=_text, columns=_text)
    colours = dict.fromkeys(ranks.index, COLOURS[0])
    scikit_posthocs.critical_difference_diagram(
        ranks, pairwise, ax=one, color_palette=colours, crossbar_props={"color": COLOURS[2], "linewidth": 3}
    )
    _title(one, f"Mean rank (lower is better); critical distance {distance:.2f}", 76)
    one.grid(visible=False)
    return one


def _named(data: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The table under these column names. Those that it lacks are the first ones, and are left blank."""
    if data.empty or not 2 <= data.shape[1] <= len(names):
        raise InputError(f"This plot takes a table with rows, and with the columns {', '.join(names)} in that order.")
    table = data.set_axis(names[-data.shape[1] :], axis=1).reset_index(drop=True)
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
    return table.assign(**dict.fromkeys(names[: -data.shape[1]], ""))


def _axes(ax: Any, count: int, columns: int, height: float) -> np.ndarray:
    if ax is None:
        columns = min(columns, count)
        rows = math.ceil(count / columns)
        figure = plt.figure(figsize=(WIDTH, 0.6 + height * rows), layout="constrained")
        ax = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    if len(axes := np.ravel(ax)[:count]) < count:
        raise InputError(f"This table has {count} panels, so `ax` needs as many Axes.")
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
        one.grid(color="#e6e6e6")
        one.set_axisbelow(True)
    return axes


def _text(value: object, width: int = 200) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return fill(str(value), width).replace("$", r"\$")


def _title(ax: Axes, title: object, width: int) -> None:
    ax.set_title(_text(title, width), loc="left", fontsize=10, fontweight="bold")


def _rows(ax: Axes, names: Any) -> None:
    ax.set_yticks(range(len(names)), [_text(str(name)[:88], 44) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(axis="y", visible=False)


def _x_ticks(ax: Axes, x: pd.Series) -> None:
    if x.dtype.kind == "M":
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=x.dt.tz))
    elif x.dtype.kind == "f" and x.nunique() <= 5:
        ax.set_xticks(x.dropna().unique())
    elif x.dtype.kind in "fiu":
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=x.dtype.kind != "f"))


def _log_scale(ax: Axes, name: str) -> None:
    ax.set(**{f"{name}scale": "log"})
    axis = getattr(ax, f"{name}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    low, high = axis.get_view_interval()
    if high < 100 * low:  # too narrow a range for powers of ten alone
        axis.set_major_locator(MaxNLocator(4) if high < 5 * low else LogLocator(subs=(1, 2, 5)))
    axis.set_minor_formatter(NullFormatter())


def _legend(ax: Any, handles: dict[Any, Any], *, above: bool) -> None:
    """Above a figure of our own, and inside Axes that the caller gave."""
    if len(handles) > 1:
        # The space keeps a name that starts with an underscore from being left out.
        labels = [" " + _text(str(name)[:44]) for name in handles]
        place = {"loc": "outside upper center", "ncols": max(1, 76 // (max(map(len, labels)) + 6))} if above else {}
        (ax.figure if above else ax).legend(handles.values(), labels, frameon=False, handletextpad=0.3, **place)
