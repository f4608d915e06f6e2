"""A comparison as an SVG chart: a panel for each figure, a dot and an interval for each model."""

import math
from html import escape

import polars as pl

from kgmotif.evaluation.metrics import main_cut_off
from kgmotif.text import printable

_PANEL_WIDTH = 250
_PLOT_WIDTH = 180
_ROW = 22
_MARGIN = 16
_LETTER = 7.2
_COLUMNS = 3
_STYLE = (
    "text{font:13px system-ui,sans-serif;fill:#222}.title{font-weight:600}"
    ".tick{font-size:11px;fill:#666}"
    ".axis{stroke:#ccc}.interval{stroke:#2a6fb0;stroke-width:2}circle{fill:#2a6fb0}"
)


def chart_of(table: pl.DataFrame) -> str:
    """The SVG of a result of `evaluate`. Of several cut-offs, the one nearest to 10 is shown."""
    k = pl.col("k")
    ks = table["k"].drop_nulls()
    shown = table.filter(k.is_null() | (k == main_cut_off(ks))) if len(ks) else table
    models = table["model"].unique(maintain_order=True).to_list()
    panels = shown.partition_by("task", "metric", maintain_order=True)
    left = _MARGIN * 2 + _LETTER * max(map(len, models))
    height = _ROW * (len(models) + 3)
    parts = []
    for number, panel in enumerate(panels):
        row, column = divmod(number, _COLUMNS)
        x = left + column * _PANEL_WIDTH
        y = _MARGIN + row * height
        parts.append(
            f'<g transform="translate({x:.0f} {y})">{_panel(panel, models, column == 0)}</g>'
        )
    width = left + _PANEL_WIDTH * min(len(panels), _COLUMNS)
    total = _MARGIN + height * math.ceil(len(panels) / _COLUMNS)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{total}" role="img">'
        f"<title>Models compared, with 95% intervals</title><style>{_STYLE}</style>"
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>\n'
    )


def _panel(panel: pl.DataFrame, models: list[str], has_names: bool) -> str:
    """One figure's axis and intervals. Only the first panel of a row names the models."""
    task, metric, k = panel.select("task", "metric", "k").row(0)
    ends = panel.select("model", "value", pl.col("low", "high").fill_null(pl.col("value"))).rows()
    top = max(high for *_, high in ends) or 1.0
    bottom = _ROW * (len(models) + 1)
    title = metric if k is None else f"{metric}@{k}, {task}"
    parts = [
        f'<text class="title" y="10">{title}</text>',
        f'<path class="axis" fill="none" d="M0 {_ROW}V{bottom}H{_PLOT_WIDTH}"/>',
        f'<text class="tick" x="-3" y="{bottom + 14}">0</text>',
    ]
    for place, model in enumerate(models if has_names else []):
        y = _ROW * (place + 1.5) + 4
        parts.append(f'<text x="-12" y="{y}" text-anchor="end">{escape(printable(model))}</text>')
    for model, *figures in ends:
        y = _ROW * (models.index(model) + 1.5)
        x, low, high = (_PLOT_WIDTH * max(figure, 0) / top for figure in figures)
        parts.append(
            f'<path class="interval" d="M{low:.1f} {y}H{high:.1f}"/>'
            f'<circle cx="{x:.1f}" cy="{y}" r="4"/>'
            f'<text class="tick" x="{high + 8:.1f}" y="{y + 4}">{figures[0]:.3f}</text>'
        )
    return "".join(parts)
