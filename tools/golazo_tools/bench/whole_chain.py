"""A 6-a-side half in which blue plays through pyserial, a base station, a lossy radio and MicroPython."""

from collections.abc import Iterator

from golazo.model.field import FIELD_B
from golazo.model.referee import Stage
from golazo_tools.arena.initial_positions import place_teams
from golazo_tools.arena.match import Match
from golazo_tools.bench import Figure
from golazo_tools.bench.firmware import get_cpu_time_s
from golazo_tools.testbench.wired import WiredSimulator

_PACKET_LOSS = 0.05
_FIRST_HALF_STAGES = (Stage.NORMAL_FIRST_HALF_PRE, Stage.NORMAL_FIRST_HALF)


def measure() -> Iterator[Figure]:
    start_cpu_s = get_cpu_time_s()
    with WiredSimulator(FIELD_B, seed=1, loss=_PACKET_LOSS) as simulator:
        place_teams(simulator)
        simulator.wire()
        match = Match(FIELD_B, seed=1, simulator=simulator)
        while match.referee.message.stage in _FIRST_HALF_STAGES:
            match.play(1.0)
        result, boards = match.result(), simulator.bench.robots.values()
        kick_count = sum(len(board.pulses) for board in boards)
        reset_count = sum(board.watchdog_reset_count for board in boards)
    stopping_faults = [fault for _, fault in simulator.faults if not fault.startswith("motor_hot")]
    yield Figure("simulated time of the half, with stoppages", match.time, "s", at_least=300)
    yield Figure("goals by the team on virtual boards", result["score"]["blue"], "goals")
    yield Figure("goals by the same team on the simulator's robots", result["score"]["yellow"], "goals")
    yield Figure("kicks by the virtual boards", kick_count, "kicks", at_least=1)
    yield Figure("faults that stopped a robot", len(stopping_faults), "faults", at_most=0)
    yield Figure("watchdog resets", reset_count, "resets", at_most=0)
    yield Figure("hottest winding", result["blue"]["hottest_winding_c"], "°C", at_most=125)
    yield Figure(
        "speed, by the CPU time of all processes",
        match.time / (get_cpu_time_s() - start_cpu_s),
        "× real time",
    )
