"""Debug drawings from any module: `draw.line("attack.pass", ball, teammate, color=draw.CYAN)`.

Positions are in metres in the team's coordinate frame, as a `Vec`, (x, y) or (x, y, z). Names are dotted
paths, which the viewer shows as a tree. Without an active canvas, every call is a no-op.
"""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar

from numpy.typing import ArrayLike

from golazo.draw.canvas import Canvas as Canvas
from golazo.draw.canvas import Coordinates as Coordinates
from golazo.draw.canvas import Rgb as Rgb
from golazo.draw.drawing import CIRCLE, PATH, POINT, POLYGON, SPHERE

WHITE: Rgb = (255, 255, 255)
GRAY: Rgb = (160, 168, 176)
BLACK: Rgb = (0, 0, 0)
RED: Rgb = (255, 72, 72)
ORANGE: Rgb = (255, 152, 48)
YELLOW: Rgb = (255, 222, 64)
GREEN: Rgb = (120, 255, 140)
CYAN: Rgb = (72, 226, 255)
BLUE: Rgb = (80, 140, 255)
MAGENTA: Rgb = (255, 104, 232)

DEFAULT_LINE_WIDTH_PX = 2.0
DEFAULT_POINT_SIZE_PX = 8.0
DEFAULT_SCORED_POINT_SIZE_PX = 6.0  # smaller, because these points are drawn in dense grids
DEFAULT_POLYGON_OPACITY = 0.25  # the field lines remain visible

_active_canvas: ContextVar[Canvas | None] = ContextVar("canvas", default=None)


def onto(canvas: Canvas | None) -> AbstractContextManager[object]:
    """Set the active canvas for the duration of a `with` block.

    Args:
        canvas: Receives the drawing calls of the block. None disables drawing.

    Returns:
        The context manager for that block.
    """
    return _active_canvas.set(canvas)


def enabled() -> bool:
    """Check for an active canvas. Use it to skip computations that only a drawing needs.

    Returns:
        True if a viewer or a recording receives the drawings.
    """
    return _active_canvas.get() is not None


def include(source: Canvas) -> None:
    """Draw the contents of another canvas, such as one that is filled less often than every frame.

    Args:
        source: The canvas to copy from. It is not modified.
    """
    if canvas := _active_canvas.get():
        canvas.add_canvas(source)


def line(
    name: str, a: Coordinates, b: Coordinates, color: Rgb = WHITE, width: float = DEFAULT_LINE_WIDTH_PX
) -> None:
    """Draw a line segment.

    Args:
        name: Dotted name of the drawing set.
        a: Start point, in metres.
        b: End point, in metres.
        color: Red, green and blue, from 0 to 255.
        width: Line width, in screen pixels.
    """
    if canvas := _active_canvas.get():
        canvas.add_shape(name, PATH, (a, b), color, width)


def path(
    name: str, points: Iterable[Coordinates], color: Rgb = WHITE, width: float = DEFAULT_LINE_WIDTH_PX
) -> None:
    """Draw a polyline.

    Args:
        name: Dotted name of the drawing set.
        points: Vertices in metres, as an iterable or as an array with one row per vertex.
        color: Red, green and blue, from 0 to 255.
        width: Line width, in screen pixels.
    """
    if canvas := _active_canvas.get():
        canvas.add_shape(name, PATH, points, color, width)


def circle(
    name: str, center: Coordinates, radius: float, color: Rgb = WHITE, width: float = DEFAULT_LINE_WIDTH_PX
) -> None:
    """Draw the outline of a circle in the ground plane.

    Args:
        name: Dotted name of the drawing set.
        center: Centre, in metres.
        radius: Radius, in metres.
        color: Red, green and blue, from 0 to 255.
        width: Line width, in screen pixels.
    """
    if canvas := _active_canvas.get():
        canvas.add_shape(name, CIRCLE, (center,), color, width, radius)


def point(name: str, at: Coordinates, color: Rgb = WHITE, size: float = DEFAULT_POINT_SIZE_PX) -> None:
    """Draw a point.

    Args:
        name: Dotted name of the drawing set.
        at: Position, in metres.
        color: Red, green and blue, from 0 to 255.
        size: Point size, in screen pixels.
    """
    if canvas := _active_canvas.get():
        canvas.add_shape(name, POINT, (at,), color, size)


def sphere(name: str, center: Coordinates, radius: float, color: Rgb = WHITE) -> None:
    """Draw a sphere.

    Args:
        name: Dotted name of the drawing set.
        center: Centre, in metres.
        radius: Radius, in metres.
        color: Red, green and blue, from 0 to 255.
    """
    if canvas := _active_canvas.get():
        canvas.add_shape(name, SPHERE, (center,), color, radius=radius)


def polygon(
    name: str, corners: Iterable[Coordinates], color: Rgb = WHITE, opacity: float = DEFAULT_POLYGON_OPACITY
) -> None:
    """Draw a filled convex polygon.

    Args:
        name: Dotted name of the drawing set.
        corners: Vertices, in metres.
        color: Red, green and blue, from 0 to 255.
        opacity: From 0 (transparent) to 1 (opaque).
    """
    if canvas := _active_canvas.get():
        canvas.add_shape(name, POLYGON, corners, color, opacity=opacity)


def points(
    name: str, table_xy: ArrayLike, scores: ArrayLike, size: float = DEFAULT_SCORED_POINT_SIZE_PX
) -> None:
    """Draw points that are coloured by score.

    Args:
        name: Dotted name of the drawing set.
        table_xy: One row of x and y per point, in metres.
        scores: One value per point, from 0 (blue) to 1 (red).
        size: Point size, in screen pixels.
    """
    if canvas := _active_canvas.get():
        canvas.add_scored_points(name, table_xy, scores, size)


def text(name: str, at: Coordinates, text: str, color: Rgb = WHITE) -> None:
    """Draw text at a position.

    Args:
        name: Dotted name of the drawing set.
        at: Position, in metres.
        text: The string to display.
        color: Red, green and blue, from 0 to 255.
    """
    if canvas := _active_canvas.get():
        canvas.add_text(name, at, text, color)


def label(name: str, robot_id: int, text: str) -> None:
    """Draw text above one of our robots.

    Args:
        name: Dotted name of the drawing set.
        robot_id: ID of the robot.
        text: The string to display.
    """
    if canvas := _active_canvas.get():
        canvas.add_label(name, robot_id, text)


def plot(name: str, value: float) -> None:
    """Add a sample to a time series in the viewer's plots.

    Args:
        name: Dotted name of the time series.
        value: The sample of the current frame.
    """
    if canvas := _active_canvas.get():
        canvas.plots[name] = float(value)
