"""Where the team's robots, its opponents and the ball are during live play."""

import math
from typing import Any

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.snapshot import COLOR, ID, X, Y
from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.report.section import ReportSection
from golazo_tools.referee.rule_context import RuleContext

_GRID_SHAPE = 32, 24  # cells along x and y
_SAMPLE_PERIOD_S = 0.1
_MAX_BUFFERED_SAMPLES = 50_000
_SATURATION_PERCENTILE = 98  # of the visited cells; a stationary robot must not hide the rest


class HeatMapSection(ReportSection):
    name, title = "heat_maps", "Heat maps"

    def __init__(self) -> None:
        self._counts = np.zeros((3, *_GRID_SHAPE))  # the team, the ball and the opponents
        self._samples: list[tuple[int, float, float]] = []  # map index, x and y
        self._sample_time = -math.inf

    def process_frame(self, time: float, context: RuleContext) -> None:
        if not context.ball_in_play or abs(time - self._sample_time) < _SAMPLE_PERIOD_S:
            return
        self._sample_time, (scale_x, scale_y) = time, self.match.get_map_scale(time)
        keepers = context.message.blue.keeper, context.message.yellow.keeper
        self._samples += (
            (0 if row[COLOR] == self.match.color else 2, row[X] * scale_x, row[Y] * scale_y)
            for row in context.robots.table.tolist()
            if row[ID] != keepers[int(row[COLOR])]
        )
        if ball := context.ball_state:
            self._samples.append((1, ball.x * scale_x, ball.y * scale_y))
        if len(self._samples) >= _MAX_BUFFERED_SAMPLES:
            self._count_samples()

    def finish_match(self, analysis: LogAnalysis) -> None:
        self._count_samples()

    def _count_samples(self) -> None:
        field = self.match.map_field
        ranges = (0, 3), (-field.half_length, field.half_length), (-field.half_width, field.half_width)
        self._counts += np.histogramdd(np.reshape(self._samples, (-1, 3)), self._counts.shape, ranges)[0]
        self._samples.clear()

    def build_values(self) -> dict[str, Any] | None:
        if not self._counts.any():
            return None
        return {"grid_shape": _GRID_SHAPE, "maps": [_list_cells(counts) for counts in self._counts]}


def _list_cells(counts: FloatArray) -> list[tuple[int, int, float]]:
    """Return the column, row and intensity from 0 to 1 of each visited cell."""
    columns, rows = counts.nonzero()
    if not len(columns):
        return []
    values = counts[columns, rows]
    intensities = np.sqrt(np.minimum(values / np.percentile(values, _SATURATION_PERCENTILE), 1.0))
    return list(zip(columns.tolist(), rows.tolist(), intensities.round(2).tolist(), strict=True))
