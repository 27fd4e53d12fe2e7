"""A report as a picture: a panel for each figure, with the systems' bars and their intervals."""

import math
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Picture

from bot.evaluation.figures import COUNTED, TITLES
from bot.evaluation.reply import System
from bot.evaluation.run import Report, Table
from bot.evaluation.table import figure_names, heading

COLUMNS = 4
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "figure.constrained_layout.wspace": 0.12,
    "figure.constrained_layout.hspace": 0.08,
}
COLOURS: dict[str, str] = {System.SAYSO: "#1f6fb2", System.SYSTEM1: "#8dbbe0", System.SYSTEM2: "#8dbbe0"}
BASELINE_COLOUR = "#bdbdbd"
BY_CATEGORY = ("recall_at_20", "judged_accuracy")
LOWER_IS_BETTER = ("leads_wrong", "wrongly_refused", "seconds", *COUNTED)


def save_plot(report: Report, file: Path) -> None:
    panels = [
        (TITLES[name], name, table)
        for table in (report.systems, report.records, report.annotator)
        for name in figure_names(table)
    ]
    if len(report.categories) > 1:
        panels += [
            (f"{TITLES[name]}: {category}", name, table)
            for name in BY_CATEGORY
            for category, table in report.categories.items()
            if name in figure_names(table)
        ]
    rows = math.ceil(len(panels) / COLUMNS)
    with rc_context(STYLE):
        picture = Picture(figsize=(3.8 * COLUMNS, 0.6 + 1.7 * rows), layout="constrained")
        picture.suptitle(f"{heading(report)}\nLines are 95% intervals. ↓: lower is better.")
        for place, (title, name, table) in enumerate(panels, 1):
            _draw(picture.add_subplot(rows, COLUMNS, place), title, name, table)
        picture.savefig(file, format="png", dpi=120)


def _draw(axes: Axes, title: str, name: str, table: Table) -> None:
    figures = {system: one[name] for system, one in table.items() if name in one}
    for place, (system, figure) in enumerate(figures.items()):
        value = figure.total if name in COUNTED else figure.value
        axes.barh(place, value, 0.7, color=COLOURS.get(system, BASELINE_COLOUR))
        if name not in COUNTED and figure.low is not None and figure.high is not None:
            axes.hlines(place, figure.low, figure.high, color="black", linewidth=1)
        label = f"{value:.0f}" if name in COUNTED else f"{value:.2f}"
        axes.text(1.02, place, label, va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(figures)), list(figures))
    axes.set_ylim(max(len(figures), 3) - 0.4, -0.6)
    axes.set_xlim(0, None if name == "seconds" else max(1, axes.get_xlim()[1]) if name in COUNTED else 1)
    axes.set_title(title + " ↓" * (name in LOWER_IS_BETTER), loc="left", fontweight="bold", size=9)
    axes.spines[["top", "right"]].set_visible(False)
