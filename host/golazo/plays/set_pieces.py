"""Restarts with predefined runs."""

from golazo import draw
from golazo.analysis.situation import Situation
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.plays.play import Play
from golazo.plays.restarts import RESTART_URGENCY, STOP_STANDOFF_M
from golazo.tactics.restart_kicker import RestartKicker
from golazo.tactics.role import Role, given_to, stand
from golazo.tactics.support import support

# A run's start and end, each in metres: (in front of their defense area, toward the ball's side).
type RunOffsets = tuple[tuple[float, float], tuple[float, float]]
CORNER_RUNS: tuple[RunOffsets, ...] = (
    ((1.0, -0.3), (0.7, 1.1)),
    ((1.3, 0.1), (0.6, -1.3)),
    ((0.7, 0.2), (2.0, -0.5)),
)
FREE_KICK_RUNS: tuple[RunOffsets, ...] = (
    ((1.2, 0.3), (0.5, -1.3)),
    ((1.5, -0.1), (0.5, 1.0)),
    ((0.8, -0.2), (1.9, -1.2)),
)

GATHERING_TIMEOUT_S = 1.3  # after the referee's command, when the runs start even if a runner is not ready
RUNNER_LEAD_TIME_S = 0.35  # from the start of the runs until the kicker may start its run-up
START_TOLERANCE_M = 0.4  # from a run's start, within which its runner is ready

WING_RUN_TARGETS = ((0.6, 0.6), (0.6, -0.6))  # fractions of the half length and half width
RUSH_DURATION_S = 2.0  # after the kick-off
WING_RUN_URGENCY = 2.0  # above a support's, so that the nearest robots make the runs
CORNER_ZONE_DEPTH_M = 1.0  # in front of their defense area; a ball beyond this line uses `CORNER_RUNS`


class SetPiece(Play, every_frame=False):
    """Applies to our corners and free kicks in their half, with at least five field players.

    Three runners gather and then separate, so that their markers obstruct each other. The play begins in the
    stoppage, so that the runners are in position at the referee's command.
    """

    def begin(self, now: Situation) -> None:
        self._kicker = RestartKicker(self.attacker)
        self._run_start_timestamp: float | None = None

    @staticmethod
    def applies(now: Situation) -> bool:
        game = now.game
        is_announced = game.phase is Phase.STOP and game.next_phase is Phase.FREE_KICK and game.next_is_ours
        is_started = game.phase is Phase.FREE_KICK and game.ours
        return (
            (is_announced or is_started)
            and now.ball.position.x > 0
            and len(now.field_players) > len(CORNER_RUNS) + 1
        )

    def roles(self, now: Situation) -> list[Role]:
        runs, player = _compute_runs(now), now.ball_player
        if now.game.phase is Phase.STOP or player is None:
            self.begin(now)
            position = now.ball.position.toward(now.field.our_goal, STOP_STANDOFF_M)
            kicker_role = stand("attacker", position, urgency=RESTART_URGENCY)
        else:
            kicker_role = given_to(player, "attacker", self._kicker)
            are_runners_ready = all(
                any(
                    start.distance_to(teammate.position) < START_TOLERANCE_M for teammate in now.field_players
                )
                for start, _ in runs
            )
            is_timed_out = now.time - now.game.since > GATHERING_TIMEOUT_S
            if self._run_start_timestamp is None and (are_runners_ready or is_timed_out):
                self._run_start_timestamp = now.time
        self._kicker.is_on_hold = (
            self._run_start_timestamp is None or now.time - self._run_start_timestamp < RUNNER_LEAD_TIME_S
        )
        if self._kicker.is_on_hold:
            now.blackboard.planned_pass = None  # or the receiver would leave its start
        runners = []
        for number, (start, end) in enumerate(runs, 1):
            draw.line("attack.runs", start, end, draw.MAGENTA)
            runner = support(f"runner {number}", start if self._run_start_timestamp is None else end)
            runner.spot, runner.relaxed = start, False
            runners.append(runner)
        return self.formation.around(now, [kicker_role, *runners])


class KickoffRush(Play, every_frame=False):
    """Applies for 2 s after our kick-off, while we lead to the ball with at least five field players.

    Both wingers run behind the opponents' line for the receiver's next pass.
    """

    @staticmethod
    def applies(now: Situation) -> bool:
        is_after_kickoff = (
            now.game.phase is Phase.PLAY
            and 0 <= now.time - now.blackboard.last_kickoff_time < RUSH_DURATION_S
        )
        return is_after_kickoff and now.lead > 0 and len(now.field_players) > len(WING_RUN_TARGETS) + 2

    def roles(self, now: Situation) -> list[Role]:
        field, player = now.field, now.ball_player
        roles = [given_to(player, "attacker", self.attacker)] if player else []
        for number, (x, y) in enumerate(WING_RUN_TARGETS, 1):
            start, end = Vec(0.0, y * field.half_width), Vec(x * field.half_length, y * field.half_width)
            draw.line("attack.runs", start, end, draw.MAGENTA)
            runner = support(f"runner {number}", end)
            runner.relaxed, runner.urgency = False, WING_RUN_URGENCY
            roles.append(runner)
        return self.formation.around(now, roles)


def _compute_runs(situation: Situation) -> list[tuple[Vec, Vec]]:
    """Return the start and end position of each run, mirrored to the ball's side."""
    field, ball = situation.field, situation.ball.position
    area_front_x, side = field.half_length - field.defense_depth, 1.0 if ball.y > 0 else -1.0
    offsets = CORNER_RUNS if ball.x > area_front_x - CORNER_ZONE_DEPTH_M else FREE_KICK_RUNS
    return [
        (Vec(area_front_x - start_x, side * start_y), Vec(area_front_x - end_x, side * end_y))
        for (start_x, start_y), (end_x, end_y) in offsets
    ]
