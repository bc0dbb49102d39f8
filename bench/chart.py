"""Draws Muntin's speed against the fastest peer on each model, from what compare.py saved."""

import argparse
import html
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from models import MAIN_SUITES, MODELS
from results import Comparison, Results, load_results, speeds

WIDTH = 720
PLOT_LEFT = 240
PLOT_RIGHT = WIDTH - 36
PLOT_TOP = 58
BAR_HEIGHT = 10
GAP = 7
HEADING_HEIGHT = 22

#: One for each thread count. They stay apart for colour-blind readers too.
COLORS = ("#2f7fd6", "#d9822b", "#3a9d7c", "#b564b0")
#: A page's theme may differ from the system's, which is all that an image can ask about. So the
#: background is clear, and this grey has a contrast above 4 with both white and near-black.
INK = "#757d87"


@dataclass(frozen=True)
class Axis:
    """From 0, so that a bar's length is in proportion to its speed."""

    step: float
    steps: int

    @staticmethod
    def up_to(speed: float) -> "Axis":
        step = 0.5 * math.ceil(speed / 4)
        return Axis(step, math.floor(max(speed, 1) / step) + 1)

    def x(self, speed: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * speed / (self.step * self.steps)


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}"{attributes and " "}{attributes}>{html.escape(words)}</text>'
    )


def box(x: float, y: float, width: float, color: str) -> str:
    size = f'width="{width:.1f}" height="{BAR_HEIGHT - 1}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{color}"/>'


def draw_model(
    comparisons: Sequence[Comparison], colors: dict[int, str], axis: Axis, top: int
) -> Iterator[str]:
    middle = top + len(colors) * BAR_HEIGHT / 2
    yield text(PLOT_LEFT - 8, middle + 4, MODELS[comparisons[0].model].title, 'text-anchor="end"')
    for comparison in comparisons:
        y = top + list(colors).index(comparison.threads) * BAR_HEIGHT
        end, label = axis.x(0), "no result"
        if peer := comparison.fastest():
            end, label = axis.x(comparison.speed(peer)), f"{comparison.speed(peer):.2f}"
            yield box(PLOT_LEFT, y, end - PLOT_LEFT, colors[comparison.threads])
        # A label never crosses the line at 1.
        x = axis.x(1) if axis.x(1) - 30 < end < axis.x(1) else end
        yield text(x + 4, y + BAR_HEIGHT - 2, label, 'font-size="10"')


def draw_axis(axis: Axis, bottom: int) -> Iterator[str]:
    for speed in sorted({1.0, *(index * axis.step for index in range(axis.steps + 1))}):
        style = 'stroke-width="1.5"' if speed == 1 else 'stroke-opacity="0.2"'
        yield f'<path d="M{axis.x(speed):.1f} {PLOT_TOP}V{bottom}" stroke="{INK}" {style}/>'
        yield text(axis.x(speed), bottom + 15, f"{speed:g}×", 'text-anchor="middle"')


def draw_legend(results: Results, colors: dict[int, str]) -> Iterator[str]:
    title = "Muntin's speed against the fastest exact peer on each model (above 1× is faster)"
    yield text(10, 20, title, 'font-size="14" font-weight="bold"')
    yield text(10, 42, f"{results.machine.processor}, {results.machine.tier}")
    for index, (threads, color) in enumerate(colors.items()):
        x = PLOT_RIGHT - 90 * (len(colors) - index)
        yield box(x, 33, 14, color)
        yield text(x + 19, 42, "1 thread" if threads == 1 else f"{threads} threads")


def draw(results: Results) -> str:
    suites = {suite: rows for suite in MAIN_SUITES if (rows := results.of_suite(suite))}
    comparisons = [each for rows in suites.values() for each in rows]
    if not speeds(comparisons):
        raise ValueError(f"there are no times of the suites {', '.join(MAIN_SUITES)}")
    colors = dict(zip(sorted({each.threads for each in comparisons}), itertools.cycle(COLORS)))
    axis = Axis.up_to(max(speeds(comparisons)))

    parts = [*draw_legend(results, colors)]
    y = PLOT_TOP
    for suite, rows in suites.items():
        parts.append(text(PLOT_LEFT - 8, y + 14, suite, 'text-anchor="end" font-weight="bold"'))
        y += HEADING_HEIGHT
        for _, group in itertools.groupby(rows, lambda each: each.model):
            parts += draw_model(list(group), colors, axis, y)
            y += len(colors) * BAR_HEIGHT + GAP
    parts += draw_axis(axis, y)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 24}" '
        f'viewBox="0 0 {WIDTH} {y + 24}" font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="as for report.py")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the SVG to write")
    arguments = parser.parse_args()
    try:
        arguments.out.write_text(draw(load_results(arguments.files)), encoding="utf-8")
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
