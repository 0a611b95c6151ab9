"""Storing the planned kick for the other robots, and drawing it."""

from golazo import draw
from golazo.analysis.adaptation import PassKind
from golazo.analysis.options import ActionType, BallAction
from golazo.analysis.shadows import compute_shadow_segments
from golazo.analysis.shots import NO_REACTION, create_shot_casters
from golazo.analysis.situation import PlannedPass, Situation
from golazo.model.geometry import Vec
from golazo.model.world import Robot

LIGHT_OPACITY = 0.12  # of the triangle from the ball to the goal
SHADOW_OPACITY = 0.35  # of each opponent's shadow
GOAL_SHADOW_LINE_WIDTH = 5  # of a shadow's segment on the goal line
KICK_LINE_WIDTH = 3  # of the line to the selected target


def publish_kick_plan(situation: Situation, robot: Robot, origin: Vec, option: BallAction) -> None:
    """Store and draw `option`, which `robot` will kick from `origin`.

    Call it every frame: the receiver moves to the target, and the supports leave the kick's line.
    """
    blackboard = situation.blackboard
    if blackboard.planned_pass and blackboard.planned_pass.passer_id != robot.id:
        blackboard.last_passer_id = blackboard.planned_pass.passer_id
    blackboard.kick_target, blackboard.planned_pass = option.target, None
    if option.receiver is not None:
        blackboard.planned_pass = PlannedPass(robot.id, option.receiver, option.target, situation.time)
    if option.pass_kind is not None:
        probability = option.factors["probability"]
        blackboard.adaptation.record_plan(option.pass_kind, probability, robot.id, situation.time)
    if draw.enabled():
        for kind in PassKind:
            draw.plot(f"attack.adaptation.{kind.name.lower()}", blackboard.adaptation.offsets[kind])
        _draw_shadows(situation, origin)
        _draw_options(origin, option)


def _draw_shadows(situation: Situation, origin: Vec) -> None:
    goal, post_offset = situation.field.their_goal, Vec(0.0, situation.field.goal_width / 2)
    if 0 < origin.x < goal.x:
        casters = create_shot_casters(
            origin.x, origin.y, situation.world.their_table, 1.0, situation.ball.model, NO_REACTION
        )
        draw.polygon(
            "attack.shadows.light",
            (origin, goal - post_offset, goal + post_offset),
            draw.YELLOW,
            LIGHT_OPACITY,
        )
        for start, end in compute_shadow_segments(origin, goal - post_offset, goal + post_offset, casters):
            draw.polygon("attack.shadows.shade", (origin, start, end), draw.BLACK, SHADOW_OPACITY)
            draw.line("attack.shadows.goal", start, end, draw.RED, GOAL_SHADOW_LINE_WIDTH)


def _draw_options(origin: Vec, selected: BallAction) -> None:
    for option in (selected, *selected.alternatives):
        type_name = option.action_type.name.lower()
        draw.plot(f"attack.score.{type_name}", option.score)
        for name, value in option.factors.items():
            draw.plot(f"attack.{type_name}.{name}", value)
        if option.candidates:
            draw.points("attack.passes", *option.candidates)
    color = draw.RED if selected.action_type in (ActionType.SHOT, ActionType.DRAG_SHOT) else draw.CYAN
    draw.line("attack.choice", origin, selected.target, color, KICK_LINE_WIDTH)
    draw.text(
        "attack.choice", selected.target, f"{selected.action_type.name.lower()} {selected.score:.2f}", color
    )
