"""The settings and the strategy from which teams are created."""

from dataclasses import dataclass
from pathlib import Path

from golazo.model.calibration import NO_CALIBRATION, Calibration
from golazo.model.color import Color
from golazo.model.settings import Settings

# The control loop's process does not need the team's kernels.
lazy from golazo.plays.checked_strategy import CheckedStrategy
lazy from golazo.plays.play import Strategy
lazy from golazo.team import Team


@dataclass(frozen=True)
class TeamFactory:
    settings: Settings
    strategy_name: str
    strategy: Strategy
    calibration: Calibration = NO_CALIBRATION

    def __call__(self, color: Color) -> Team:
        return Team(color, self.settings, self.strategy, self.calibration)

    def list_sources(self) -> list[Path]:
        """Return the strategy's file and the sibling modules that it imported; none if it is built in."""
        return list(self.strategy.sources) if isinstance(self.strategy, CheckedStrategy) else []
