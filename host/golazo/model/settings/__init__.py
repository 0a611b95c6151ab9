"""Settings that differ between venues or robots. `settings.file` reads them from TOML."""

from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from golazo.model.settings.motion import MotionSettings
from golazo.model.settings.motion_limits import derive_motion_defaults
from golazo.model.settings.network import NetworkSettings
from golazo.model.settings.perception import PerceptionSettings
from golazo.model.settings.practice import PracticeSettings
from golazo.model.settings.robot import RobotSettings
from golazo.model.settings.section import Section
from golazo.model.settings.strategy import StrategySettings

DEFAULT_VENUE = "default"


class Settings(Section):
    """All settings, with one attribute for each table of the settings file."""

    name: str = Field(default="Golazo", min_length=1, description="our name in the referee's messages")
    venue: str = Field(
        default=DEFAULT_VENUE, description="the name under which calibration and what play learns are stored"
    )
    network: NetworkSettings = NetworkSettings()
    robot: RobotSettings = RobotSettings()
    perception: PerceptionSettings = PerceptionSettings()
    motion: MotionSettings = Field(default=MotionSettings(), validate_default=True)
    strategy: StrategySettings = StrategySettings()
    practice: PracticeSettings = PracticeSettings()
    plays: dict[str, dict[str, Any]] = Field(
        default={},
        description="the parameters that your plays declare, in a table [plays.NAME] for each play",
    )

    @field_validator("motion")
    @classmethod
    def _apply_motion_defaults(cls, motion: MotionSettings, info: ValidationInfo) -> MotionSettings:
        """Give each limit that `motion` does not set the default for the robots' description."""
        defaults = derive_motion_defaults(info.data["robot"]) if "robot" in info.data else {}
        if "acceleration" in motion.model_fields_set:  # a limit that the user sets applies to every robot
            defaults["sprint_factor"] = 1.0
        values = dict(motion) | defaults | motion.model_dump(exclude_unset=True)
        return MotionSettings.model_construct(motion.model_fields_set, **values)

    def replace_robot(self, robot: RobotSettings) -> Settings:
        """Return these settings with `robot`, and with the motion defaults that follow from it."""
        motion = MotionSettings(**self.motion.model_dump(exclude_unset=True))
        return Settings.model_validate(dict(self) | {"robot": robot, "motion": motion})
