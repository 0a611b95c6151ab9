"""Estimates each camera's position offset from robots that two cameras detect simultaneously.

Only differences are observable. One Kalman filter over all offsets keeps their mean at zero.
"""

from typing import Annotated

import numpy as np

from golazo.model.arrays import Table
from golazo.model.jit import subkernel
from golazo.model.structs import allocate_records
from golazo.model.vector_math import squared_norm
from golazo.perception.cameras.frame_synchronizer import MAX_CAMERAS

HANDOVER_TIMEOUT_S = 0.04  # without a detection by a track's primary camera, until another becomes primary

_PRIOR_VARIANCE_M2 = 0.03**2  # of a camera's offset
_DRIFT_VARIANCE_M2 = 1e-9  # per update, so that the offset of a displaced camera is estimated again
_MEASUREMENT_VARIANCE_M2 = 0.003**2  # of the difference between two cameras for a stationary robot
_TIMING_STD_DEV_S = 0.002  # between the capture timestamps of two cameras
_RESIDUAL_GAIN = 0.02  # of the moving average `residual_variance`
SECONDARY_CAMERA_VARIANCE_FACTOR = 4  # a secondary camera's error is a bias, which does not average out
_MAX_SAMPLE_RATIO = 9  # a sample of the residual variance is clipped at three standard deviations


class OffsetFilter:
    camera_count: int  # slots in use
    offsets: Annotated[Table, (MAX_CAMERAS, 2)]
    covariance: Annotated[Table, (MAX_CAMERAS, MAX_CAMERAS)]
    residual_variance: float  # m², the difference that no offset explains: lens distortion and noise


def create_offset_filter() -> OffsetFilter:
    """Return a filter with zero offsets and the prior covariance."""
    offset_filter = allocate_records(OffsetFilter, 1)
    offset_filter["covariance"] = np.eye(MAX_CAMERAS) * _PRIOR_VARIANCE_M2
    record: OffsetFilter = offset_filter[0]
    return record


@subkernel
def get_camera_offset(offset_filter: OffsetFilter, camera: int) -> complex:
    """Return the offset in metres to subtract from the detections of slot `camera`."""
    return complex(offset_filter.offsets[camera, 0], offset_filter.offsets[camera, 1])


@subkernel
def get_offset_variance(offset_filter: OffsetFilter, camera_a: int, camera_b: int) -> float:
    """Return the variance in m² of the difference between two cameras after offset correction."""
    covariance = offset_filter.covariance
    return float(
        covariance[camera_a, camera_a]
        + covariance[camera_b, camera_b]
        - 2 * covariance[camera_a, camera_b]
        + offset_filter.residual_variance
    )


@subkernel
def update_offsets(
    offset_filter: OffsetFilter, camera_a: int, camera_b: int, innovation: complex, velocity: complex
) -> None:
    """Update the offsets with one robot that moves at `velocity` (m/s).

    `innovation` is its position in `camera_a` minus that in `camera_b`, in metres, after offset correction.
    """
    covariance, count = offset_filter.covariance, offset_filter.camera_count
    variance = (
        get_offset_variance(offset_filter, camera_a, camera_b)
        + _MEASUREMENT_VARIANCE_M2
        + _TIMING_STD_DEV_S**2 * squared_norm(velocity)
    )
    if variance < _PRIOR_VARIANCE_M2:
        offset_filter.residual_variance += _RESIDUAL_GAIN * (
            min(squared_norm(innovation) / 2, _MAX_SAMPLE_RATIO * variance) - offset_filter.residual_variance
        )
    cross_covariance = np.empty(count)
    for camera in range(count):
        cross_covariance[camera] = covariance[camera, camera_a] - covariance[camera, camera_b]
    for camera in range(count):
        gain = cross_covariance[camera] / variance
        offset_filter.offsets[camera, 0] += gain * innovation.real
        offset_filter.offsets[camera, 1] += gain * innovation.imag
        for other in range(count):
            covariance[camera, other] -= gain * cross_covariance[other]
    covariance[camera_a, camera_a] += _DRIFT_VARIANCE_M2
    covariance[camera_b, camera_b] += _DRIFT_VARIANCE_M2
