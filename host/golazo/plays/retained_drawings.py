"""The drawings of the last decision, which are repeated until the next one so that they do not flicker."""

import math

from golazo import draw

# After the last frame with a canvas. A consumer may draw only some frames, which need not be decisions.
CANVAS_TIMEOUT_S = 0.5


class RetainedDrawings:
    def __init__(self) -> None:
        self._canvas: draw.Canvas | None = None
        self._drawn_at = -math.inf

    def create_canvas(self, timestamp: float) -> draw.Canvas | None:
        """Discard the retained drawings. Return the canvas for new ones, or None if nothing displays them."""
        is_displayed = draw.enabled() or timestamp - self._drawn_at < CANVAS_TIMEOUT_S
        self._canvas = draw.Canvas() if is_displayed else None
        return self._canvas

    def redraw(self, timestamp: float) -> None:
        """Add the retained drawings to the active canvas."""
        if draw.enabled():
            self._drawn_at = timestamp
            if self._canvas:
                draw.include(self._canvas)
