"""Vision messages, in the field's frame."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_model import BallModel
from golazo.model.field import Field


@dataclass(slots=True)
class CameraFrame:
    """One camera's detections at one instant. All numbers are finite, except for an undetected heading."""

    camera: int
    number: int
    captured: float  # on the sender's clock
    sent: float  # also on the sender's clock
    received: float  # on our clock
    balls: Table  # rows of x, y, confidence
    robots: Table  # rows of colour, id, x, y, heading (NaN if unseen), confidence
    source: str = ""  # the sender's address, where known
    pixel_sample: tuple[float, float, float, float] | None = None  # one robot's x, y, pixel x and pixel y


@dataclass(frozen=True, slots=True)
class CameraProjection:
    """A camera's calibration in ssl-vision's model: a pinhole with one radial distortion coefficient."""

    rotation: tuple[float, float, float, float]  # field to camera, as a quaternion x, y, z, w
    position: tuple[float, float, float]  # m
    focal_length_px: float
    principal_point_px: complex
    distortion: float

    def compute_pixel_error(self, x: float, y: float, z: float, pixel_x: float, pixel_y: float) -> float:
        """Return the distance in pixels between the image of a point and a pixel, or NaN if undefined."""
        with np.errstate(all="ignore"):
            ray = rotate_vector(self.rotation, np.subtract((x, y, z), self.position))
            distorted = (
                np.complex128(complex(pixel_x, pixel_y) - self.principal_point_px) / self.focal_length_px
            )
            undistorted = distorted * (1 + self.distortion * abs(distorted) ** 2)
            return float(abs((ray[0] + 1j * ray[1]) / ray[2] - undistorted) * abs(self.focal_length_px))


def rotate_vector(quaternion: tuple[float, float, float, float], vector: FloatArray) -> FloatArray:
    """Rotate the 3D `vector` by `quaternion` (x, y, z, w), which need not be normalised."""
    axis, w = np.array(quaternion[:3]), quaternion[3]
    cross = 2 * np.cross(axis, vector) / (axis @ axis + w**2)
    rotated: FloatArray = vector + w * cross + np.cross(axis, cross)
    return rotated


@dataclass(frozen=True, slots=True)
class Geometry:
    field: Field
    cameras: dict[int, tuple[float, float, float]] = dataclasses.field(default_factory=dict)  # id to x, y, z
    ball_model: BallModel | None = None
    projections: dict[int, CameraProjection] = dataclasses.field(default_factory=dict, compare=False)  # by id
