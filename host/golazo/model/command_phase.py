"""Maps referee commands to game phases, for the team and for the referee."""

from golazo.model.game import Phase
from golazo.model.referee import Command

_PHASE_BY_COMMAND = frozendict(
    HALT=Phase.HALT,
    TIMEOUT=Phase.HALT,
    STOP=Phase.STOP,
    GOAL=Phase.STOP,
    FORCE_START=Phase.PLAY,
    BALL_PLACEMENT=Phase.PLACEMENT,
    PREPARE_KICKOFF=Phase.PREPARE_KICKOFF,
    PREPARE_PENALTY=Phase.PREPARE_PENALTY,
    DIRECT_FREE=Phase.FREE_KICK,
    INDIRECT_FREE=Phase.FREE_KICK,
)
PHASE_AFTER_NORMAL_START = frozendict(
    {Phase.PREPARE_KICKOFF: Phase.KICKOFF, Phase.PREPARE_PENALTY: Phase.PENALTY}
)


def get_command_phase(command: Command, previous_phase: Phase = Phase.PLAY) -> Phase:
    """Return the phase that `command` starts. For NORMAL_START it depends on `previous_phase`."""
    if command is Command.NORMAL_START:
        return PHASE_AFTER_NORMAL_START.get(previous_phase, Phase.PLAY)
    return _PHASE_BY_COMMAND[command.name.removesuffix("_BLUE").removesuffix("_YELLOW")]
