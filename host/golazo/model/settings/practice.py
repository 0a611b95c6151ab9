"""The part of a shared or partial field that the team may use."""

from typing import Annotated

from pydantic import Field, field_validator

from golazo.model.settings.section import Section

MIN_AREA_SIZE_M = 1.0  # a robot needs this much to drive around the ball
_MAX_COORDINATE_M = 100.0  # a larger value is in millimetres


class PracticeSettings(Section):
    area: tuple[float, ...] = Field(
        default=(), description="[x_min, y_min, x_max, y_max] in m, in the cameras' frame; [] for the field"
    )
    ignored_cameras: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        default=(), description="ids of the cameras whose frames are dropped"
    )
    robot_ids: tuple[Annotated[int, Field(ge=0, le=15)], ...] = Field(
        default=(), description="ids of our robots; [] for every robot of our colour"
    )

    @field_validator("area")
    @classmethod
    def _validate_area(cls, area: tuple[float, ...]) -> tuple[float, ...]:
        if not area:
            return area
        if len(area) != 4:
            raise ValueError("should have four numbers")
        if max(map(abs, area)) > _MAX_COORDINATE_M:
            raise ValueError("should be in metres, not millimetres")
        if min(area[2] - area[0], area[3] - area[1]) < MIN_AREA_SIZE_M - 1e-9:
            raise ValueError(f"should have each maximum at least {MIN_AREA_SIZE_M:g} m above its minimum")
        return area
