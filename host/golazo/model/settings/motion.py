"""Motion limits, and the gains of the robot-level controller."""

from pydantic import Field

from golazo.model.settings.section import Section


class MotionSettings(Section):
    max_speed: float = Field(default=3.0, gt=0, le=6, description="m/s")
    acceleration: float = Field(default=3.0, gt=0, le=10, description="m/s²")
    sprint_factor: float = Field(
        default=1.5, ge=1, le=3, description="on the acceleration of the keeper and of robots at the ball"
    )
    braking: float = Field(default=4.5, gt=0, le=10, description="m/s²")
    max_spin: float = Field(default=10.0, gt=0, le=30, description="rad/s")
    spin_acceleration: float = Field(default=40.0, gt=0, le=100, description="rad/s²")
    grip: float = Field(default=0.8, ge=0.2, le=2, description="friction coefficient of wheels on carpet")
    sustained_acceleration: float = Field(
        default=2.65,
        gt=0,
        le=10,
        description="m/s² (RMS) that the motors can sustain without overheating",
    )
    position_p: float = Field(default=6.0, ge=0, le=20, description="m/s per m of tracking error, in x and y")
    position_i: float = Field(default=2.0, ge=0, le=50, description="m/s per m·s")
    position_d: float = Field(default=0.1, ge=0, le=1, description="m/s per m/s")
    heading_p: float = Field(default=6.0, ge=0, le=30, description="rad/s per rad of tracking error")
    heading_i: float = Field(default=2.0, ge=0, le=50, description="rad/s per rad·s")
    heading_d: float = Field(default=0.1, ge=0, le=1, description="rad/s per rad/s")
