"""The kinematics of four omni wheels at any angles. The axes are forward, left and rotation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from golazo.model.arrays import FloatArray, Table


@dataclass(frozen=True)
class WheelGeometry:
    """The wheels' positions. A positive wheel speed rotates the robot counter-clockwise."""

    angles_deg: tuple[float, ...]  # counter-clockwise from the dribbler
    radius: float  # m
    distance: float  # m, from the robot's centre

    @cached_property
    def to_rims(self) -> Table:
        """The 4 × 3 matrix from a body velocity to rim speeds in m/s."""
        angles = np.radians(self.angles_deg)
        return np.column_stack([-np.sin(angles), np.cos(angles), np.full_like(angles, self.distance)])

    @cached_property
    def to_wheels(self) -> Table:
        """The 4 × 3 matrix from a body velocity to wheel speeds in rad/s."""
        return self.to_rims / self.radius

    @cached_property
    def to_body(self) -> Table:
        """The 3 × 4 matrix from wheel speeds to the least-squares body velocity."""
        return np.linalg.pinv(self.to_wheels)

    @cached_property
    def axis_norms(self) -> FloatArray:
        """The norm of each row of `to_body`."""
        norms: FloatArray = np.linalg.norm(self.to_body, axis=1)
        return norms

    @cached_property
    def force_distribution(self) -> Table:
        """For each axis, the least-norm wheel forces that accelerate only that axis, scaled to norm 1."""
        return self.to_body / self.axis_norms[:, None]

    def reflect_inertias(self, mass: float, yaw_inertia: float) -> FloatArray:
        """Return the body's inertia as one wheel drives it, in kg·m², for each axis."""
        inertias: FloatArray = np.array([mass, mass, yaw_inertia]) * self.axis_norms**2
        return inertias

    def compute_peak_forces(self, wrenches: Table) -> FloatArray:
        """Return the largest wheel force in N for each row of `wrenches`: forward and left N, and Nm."""
        forces: FloatArray = np.abs(wrenches @ self.to_body).max(axis=1) / self.radius
        return forces
