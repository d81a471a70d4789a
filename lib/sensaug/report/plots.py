"""The one plot style, and figures from tidy tables. The table a figure is drawn from is the CSV behind it."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter
from PIL import Image

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too, for print.
COLOURS = ["#333333", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = "osD^vP*"
WIDTH = 7.2
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "figure.dpi": 150,
}


def styled(draw: Callable[..., Figure]) -> Callable[..., str]:
    """Makes a drawing function use the style, and return the picture as the `src` of an image."""

    @wraps(draw)
    def picture(*args: Any, **settings: Any) -> str:
        # A letter that the font lacks is drawn as a box; the caption still has it.
        with mpl.rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
            figure, pixels, png = draw(*args, **settings), io.BytesIO(), io.BytesIO()
            # Laying out once, and then saving with no layout engine, draws the figure only once.
            legend_height = sum(legend.get_window_extent().height for legend in figure.legends)
            figure.tight_layout(rect=(0, 0, 1, 1 - legend_height / figure.bbox.height))
            figure.set_layout_engine(None)
            figure.savefig(pixels, format="tiff")
        Image.open(pixels).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(png, format="png")
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

    return picture


@styled
def lines(
    data: pd.DataFrame,
    *,
    columns: int = 2,
    height: float = 2.2,
    markers: bool = False,
    dots: Sequence[str] = (),
    log: str = "",
    level: float | None = None,
    diagonal: bool = False,
) -> Figure:
    """The table's columns are panel, series, x and y, and may end with each panel's own y label.

    The names of x and y label the axes. Series in `dots` have no line. `log` holds "x", "y" or both.
    """
    panel, series, x, y, *own_label = data.columns
    panels, names = list(data.groupby(panel, sort=False)), list(data[series].unique())
    figure, axes = _panels(len(panels), columns, height)
    handles = {}
    for place, (ax, (title, rows)) in enumerate(zip(axes, panels, strict=True)):
        for name, points in rows.groupby(series, sort=False):
            at = names.index(name) % len(COLOURS)
            style = {"marker": MARKERS[at] if markers or name in dots else "", "linestyle": "" if name in dots else "-"}
            width = 1.5 if len(points) < 200 else 0.9
            [handles[name]] = ax.plot(points[x], points[y], color=COLOURS[at], linewidth=width, markersize=4, **style)
        if level is not None:
            ax.axhline(level, color="#888888", linewidth=0.8, linestyle="--")
        if diagonal:
            ax.axline((0.01, 0.01), (0.1, 0.1), color="#888888", linewidth=0.8, linestyle="--")
        is_lowest = place >= len(panels) - columns
        ax.set(xlabel=x if is_lowest else "", ylabel=fill(str(rows[own_label[0]].iloc[0]) if own_label else y, 26))
        ax.set_title(fill(str(title), 80 // min(columns, len(panels)) - 4))
        _ticks(ax, rows[x], log)
    if len(names) > 1:
        _legend(figure, [handles[name] for name in names], names)
    return figure


@styled
def intervals(data: pd.DataFrame, label: str, least: float) -> Figure:
    """The table's columns are name, estimate, low and high. A far end of an interval runs off the edge."""
    names, estimate, low, high = (data[column].to_numpy() for column in data.columns)
    figure, [ax] = _panels(1, 1, 0.7 + 0.28 * len(data))
    rows = np.arange(len(data))
    ax.hlines(rows, low, high, color=COLOURS[1], linewidth=2)
    ax.plot(estimate, rows, "o", color=COLOURS[1])
    ax.axvline(0, color=COLOURS[0], linewidth=1)
    ax.axvline(least, color=COLOURS[2], linewidth=1, linestyle="--")
    ax.set_yticks(rows, [str(name)[:44] for name in names])
    left, right = max(low.min(), min(-1, estimate.min())), min(high.max(), max(2, estimate.max()))
    ax.set(xlabel=label, xlim=(min(left, 0) - 0.05, max(right, least) + 0.05), ylim=(len(data) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


@styled
def bars(data: pd.DataFrame, *, columns: int = 2, height: float = 2.6) -> Figure:
    """The table's columns are panel, series, category and value."""
    panel, series, category, value = data.columns
    panels, names = list(data.groupby(panel, sort=False)), list(data[series].unique())
    figure, axes = _panels(len(panels), columns, height)
    handles = {}
    for ax, (title, rows) in zip(axes, panels, strict=True):
        categories, thickness = list(rows[category].unique()), 0.8 / len(names)
        for name, part in rows.groupby(series, sort=False):
            at = names.index(name)
            places = part[category].map(categories.index).astype(float) + (at - (len(names) - 1) / 2) * thickness
            handles[name] = ax.barh(places, part[value], thickness, color=COLOURS[at % len(COLOURS)])
        ax.set_yticks(range(len(categories)), categories)
        ax.set(title=title, xlabel=value, xlim=(0, 1.05 * data[value].max() or 1), ylim=(len(categories) - 0.5, -0.5))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=rows[value].dtype.kind == "i"))
        ax.grid(axis="y", visible=False)
    _legend(figure, [handles[name] for name in names], names)
    return figure


@styled
def critical_difference(ranks: pd.Series, pairwise: pd.DataFrame, distance: float) -> Figure:
    import scikit_posthocs

    figure, [ax] = _panels(1, 1, 2.2)
    colours = dict.fromkeys(ranks.index, COLOURS[0])
    scikit_posthocs.critical_difference_diagram(
        ranks, pairwise, ax=ax, color_palette=colours, crossbar_props={"color": COLOURS[2], "linewidth": 3}
    )
    ax.set_title(f"Mean rank (lower is better); critical distance {distance:.2f}")
    ax.grid(visible=False)
    return figure


def _panels(count: int, columns: int, height: float) -> tuple[Figure, list[Any]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = FigureCanvasAgg(Figure((WIDTH, 0.6 + height * rows))).figure
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _ticks(ax: Any, x: pd.Series, log: str) -> None:
    ax.yaxis.set_major_locator(MaxNLocator(4))
    if x.dtype.kind in "fiu":
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=x.dtype.kind != "f"))
    for name in log:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        low, high = axis.get_view_interval()
        if high < 100 * low:  # too narrow a range for powers of ten alone
            axis.set_major_locator(MaxNLocator(4) if high < 5 * low else LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter(NullFormatter())
    if x.dtype.kind == "f" and x.nunique() <= 5:
        ax.set_xticks(x.unique())


def _legend(figure: Figure, handles: list[Any], names: list[Any]) -> None:
    labels = [str(name)[:44] for name in names]
    per_row = max(1, 76 // (max(map(len, labels)) + 7))
    # The space keeps a name that starts with an underscore from being left out.
    figure.legend(handles, [" " + label for label in labels], loc="upper center", ncols=per_row, handletextpad=0.3)
