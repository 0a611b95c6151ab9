"""The formation: keeper, defenders and supports, in numbers that depend on the game state."""

from golazo.analysis.situation import Situation
from golazo.analysis.support import SupportPointSelector
from golazo.analysis.threats import Threat, find_threats, predict_shot_origin
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Stage
from golazo.tactics.defender import create_marker_role, create_wall_roles
from golazo.tactics.keeper import Keeper
from golazo.tactics.role import Role, Tactic
from golazo.tactics.support import create_receiver_role, support

POSSESSION_LEAD_S = 0.25  # the lead at the ball that gives a team possession
TURNOVER_TIME_S = 0.25  # for which that lead must last, since a pass appears lost as it is kicked
# An opponent is marked when its x is below the marking line, a fraction of the half length.
MARKING_LINE_WITH_BALL = -0.1  # while we have possession
MARKING_LINE_WITHOUT_BALL = 0.35  # while they have possession
MARKING_LINE_HYSTERESIS = 0.15  # added to the line for an opponent that is already marked
ENDGAME_DURATION_S = 60.0  # before the end, in which the score changes the number of defenders
# Multiplies the priority of a marked opponent, so that markers do not alternate between similar threats.
MARKING_HYSTERESIS = 1.25
FULL_WALL_THRESHOLD = 5  # with more available robots, two form the wall even if a threat stays unmarked


class Formation:
    """Creates the roles of the robots that a play does not use. It keeps state across plays."""

    def __init__(self) -> None:
        self._keeper = Keeper()
        self._support_selector = SupportPointSelector()
        self.has_possession, self._possession_confirmed_at = False, 0.0
        self.marked_ids: set[int] = set()

    def around(self, now: Situation, on_the_ball: list[Role]) -> list[Role]:
        """Complete a play's roles with keeper, pass receiver, defenders and supports.

        Args:
            now: The current situation.
            on_the_ball: The play's own roles, in descending priority.

        Returns:
            The keeper's role, then `on_the_ball`, then roles for the remaining robots.
        """
        self._update_possession(now)
        available_count = max(0, len(now.field_players) - len(on_the_ball))
        defence_roles = self.create_defence_roles(now, available_count)
        if self.can_defence_relax(now):
            for role in defence_roles:
                role.relaxed = True
        player = now.ball_player
        origin = now.game.placement_target or (
            now.get_interception(player).point if player else now.ball.position
        )
        support_roles = self.create_support_roles(
            now, now.field.clamp(origin), available_count - len(defence_roles)
        )
        roles = [create_keeper_role(now, self._keeper), *on_the_ball]
        planned_pass = now.planned_pass if now.game.phase in (Phase.PLAY, Phase.FREE_KICK) else None
        if (
            planned_pass
            and (self.has_possession or now.lead > 0)
            and all(role.robot != planned_pass.receiver_id for role in roles)
        ):
            roles.append(create_receiver_role(planned_pass.receiver_id, planned_pass.target))
            if support_roles:  # the receiver was one of the supports
                target = planned_pass.target
                support_roles.remove(min(support_roles, key=lambda role: role.spot.distance_to(target)))
        return roles + defence_roles + support_roles

    def create_support_roles(self, situation: Situation, origin: Vec, count: int) -> list[Role]:
        """Return up to `count` roles that wait for a pass from `origin`."""
        positions = self.select_support_positions(situation, origin, count)
        return [support("support", position) for position in positions]

    def select_support_positions(self, situation: Situation, origin: Vec, count: int) -> list[Vec]:
        """Return up to `count` positions for receiving a pass from `origin`."""
        return self._support_selector.select_points(
            situation, origin, count, self.has_possession or situation.lead > 0
        )

    def continue_analysis(self, situation: Situation) -> None:
        """Advance the analysis that spans several frames. `Playbook` calls it between decisions."""
        self._support_selector.continue_rating(situation)

    def create_defence_roles(self, situation: Situation, available_count: int) -> list[Role]:
        """Return at most `available_count` roles: the wall, and a marker for each advanced opponent."""
        threats = self.find_advanced_threats(situation)
        threats.sort(
            key=lambda threat: (
                -threat.danger * (MARKING_HYSTERESIS if threat.robot_id in self.marked_ids else 1)
            )
        )
        if self.has_possession:
            max_defender_count = max(1, available_count // 2 + self.get_extra_defender_count(situation))
        else:
            max_defender_count = available_count
        can_fill_wall = available_count > min(FULL_WALL_THRESHOLD, len(threats) + 1)
        wall_count = min(available_count, 2 if can_fill_wall and not self.has_possession else 1)
        threats = threats[: max(0, min(max_defender_count, available_count) - wall_count)]
        self.marked_ids = {threat.robot_id for threat in threats}
        wall_roles = create_wall_roles(situation, predict_shot_origin(situation), wall_count)
        return wall_roles + [create_marker_role(situation, threat) for threat in threats]

    def can_defence_relax(self, situation: Situation) -> bool:
        """Return whether defenders may reduce their acceleration to limit motor heating."""
        return self.has_possession or situation.game.phase in (Phase.STOP, Phase.PLACEMENT)

    def find_advanced_threats(self, situation: Situation) -> list[Threat]:
        """Return the opponents that have crossed the marking line."""
        marking_line = MARKING_LINE_WITH_BALL if self.has_possession else MARKING_LINE_WITHOUT_BALL
        threats = []
        for threat in find_threats(situation):
            hysteresis = MARKING_LINE_HYSTERESIS if threat.robot_id in self.marked_ids else 0.0
            if threat.position.x < (marking_line + hysteresis) * situation.field.half_length:
                threats.append(threat)
        return threats

    def get_extra_defender_count(self, situation: Situation) -> int:
        """Return 1 with a one-goal lead in the last minute, -1 when trailing in it, and otherwise 0."""
        game = situation.game
        goal_difference = game.our_score - game.their_score
        is_final_half = game.stage in (Stage.NORMAL_SECOND_HALF, Stage.EXTRA_SECOND_HALF)
        if (
            is_final_half
            and game.stage_time_left is not None
            and game.stage_time_left < ENDGAME_DURATION_S
            and goal_difference <= 1
        ):
            return max(-1, goal_difference)
        return 0

    def _update_possession(self, situation: Situation) -> None:
        game = situation.game
        if game.phase is not Phase.PLAY:
            self.has_possession = (
                game.next_is_ours if game.phase in (Phase.STOP, Phase.PLACEMENT) else game.ours
            )
        elif abs(situation.lead) < POSSESSION_LEAD_S or (situation.lead > 0) == self.has_possession:
            self._possession_confirmed_at = situation.time
        elif situation.time - self._possession_confirmed_at > TURNOVER_TIME_S:
            self.has_possession = not self.has_possession


def create_keeper_role(situation: Situation, tactic: Tactic) -> Role:
    """Return the role that runs `tactic` on our keeper."""
    return Role("keeper", situation.field.our_goal, tactic, situation.game.our_keeper)
