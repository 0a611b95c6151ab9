"""Steps a simulator, a team and its practice session as `play --practice` does, in simulated time."""

from collections.abc import Sequence

from golazo.league.log import Sink
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.frames import CameraFrame
from golazo.model.referee import RefereeMessage
from golazo.model.settings import Settings
from golazo.plays.play import Strategy
from golazo.runtime.supervisor import TeamSupervisor
from golazo.team import Team
from golazo_tools.arena.simulation import FRAME_PERIOD_S
from golazo_tools.practice.session import PracticeSession
from golazo_tools.simulator.simulator import Simulator


class LockstepPractice:
    """Controls the blue robots of `simulator`. If `color` is None, the session has to select it."""

    def __init__(
        self,
        simulator: Simulator,
        settings: Settings,
        strategy: Strategy | None = None,
        color: Color | None = Color.BLUE,
        sinks: Sequence[Sink] = (),
    ) -> None:
        self.simulator = simulator
        self._frames: dict[int, CameraFrame] = {}
        self.supervisor = TeamSupervisor(
            lambda color: Team(color, settings, strategy), settings.name, color, sinks
        )
        self.session = PracticeSession(self.supervisor, settings.practice, self._frames)
        self.commands: Sequence[RobotCommand] = []

    def step(self, controller_messages: Sequence[RefereeMessage] = ()) -> None:
        simulator, supervisor = self.simulator, self.supervisor
        simulator.advance(FRAME_PERIOD_S)
        messages = simulator.vision()
        self._frames.update((item.camera, item) for item in messages if isinstance(item, CameraFrame))
        supervisor.handle_messages([*messages, *controller_messages, *simulator.feedback(Color.BLUE)])
        self.commands = supervisor.step(simulator.time)
        simulator.command(Color.BLUE, self.commands)
        supervisor.write_records(simulator.time, self.commands)
        self.session(simulator.time)
