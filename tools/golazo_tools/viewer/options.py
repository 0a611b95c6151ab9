"""The viewer's start-up options. It has few imports, because the real-time loop's process imports it."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from golazo.model.settings import Settings

DEFAULT_PORT = 8732


class RobotShape(BaseModel):
    """The keys of the settings' `[robot]` table with which every robot is drawn, in metres."""

    center_to_dribbler: float
    dribbler_width: float

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls.model_validate(settings.robot, from_attributes=True)


class SceneOptions(BaseModel):
    """The teams of scenario tests and of continuations, and the directory of saved tests."""

    strategies: tuple[str, str] = ("golazo", "golazo")  # blue, then yellow
    settings_path: Path | None = None
    robot_path: Path | None = None  # a robot model, for continuations
    test_directory: Path = Path("scenes")


class ViewerOptions(BaseModel):
    host: str = "127.0.0.1"
    port: int | None = None  # None: `DEFAULT_PORT`, or a free port if that is in use
    draw_port: int | None = None  # None: RoboViz's port, or no drawing socket if that is in use
    browser: bool = True
    logs: list[Path] = []
    record: Path | None = None
    overwrite: bool = False
    robot: RobotShape = Field(default_factory=lambda: RobotShape.from_settings(Settings()))
    scenes: SceneOptions = SceneOptions()


class ViewerAddresses(BaseModel):
    """The page URL and the UDP drawing port of a running viewer."""

    url: str
    draw_port: int | None
    control_url: str | None = None  # with the token, if other machines can reach a team's viewer

    def __str__(self) -> str:
        drawing_port_text = "" if self.draw_port is None else f" (drawings on UDP {self.draw_port})"
        control_text = f"; control from another machine: {self.control_url}" if self.control_url else ""
        return f"viewer ready at {self.url}{drawing_port_text}{control_text}"
