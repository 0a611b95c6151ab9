"""The poacher: a forward that waits for a cross on the edge of their defense area."""

from golazo.analysis.area_edge import EDGE_GAP_M, is_on_area_edge
from golazo.analysis.situation import Situation
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.tactics.role import Role
from golazo.tactics.support import await_pass

SIDE_RANGE_FRACTION = 0.55  # of the area's depth; nearer to the goal line, the goal is too narrow
FRONT_RANGE_FRACTION = 0.2  # of the area's width, to either side
SLOT_FRACTIONS = (0.5, 0.25, 0.75, 0.0, 1.0)  # of the poacher's segment, in descending preference
MIN_SLOT_CLEARANCE_M = 2 * ROBOT_RADIUS_M  # from an opponent's centre
MAX_SEGMENT_DISTANCE_M = 0.3  # a robot on the edge that is farther from its segment still has to reach it
POACHER_URGENCY = 0.7  # above a support's, since the edge is hard to regain


def create_poacher_roles(field: Field, far_side: float) -> list[Role]:
    """Return the poachers at the area's sides, first where y has the sign `far_side`, and at its front."""
    area_x, roles = field.half_length - field.defense_depth, []
    for side in far_side, -far_side:
        y = side * (field.defense_width / 2 + EDGE_GAP_M)
        name = "left poacher" if side > 0 else "right poacher"
        roles.append(
            _create_role(name, Vec(area_x + SIDE_RANGE_FRACTION * field.defense_depth, y), Vec(area_x, y))
        )
    x, y = area_x - EDGE_GAP_M, FRONT_RANGE_FRACTION * field.defense_width
    return [*roles, _create_role("centre poacher", Vec(x, -y), Vec(x, y))]


def _create_role(name: str, start: Vec, end: Vec) -> Role:
    """Return the role that takes a free position on the edge from `start` to `end`, and then holds it."""

    def take_edge(situation: Situation, robot: Robot) -> Order:
        target = robot.position.project_onto_segment(start, end)
        is_near = target.distance_to(robot.position) < MAX_SEGMENT_DISTANCE_M
        if not (is_near and is_on_area_edge(situation.field, robot.position)):
            # A marker follows with a delay, so each change to a free slot is a chance to pass it.
            slots = [start + (end - start) * fraction for fraction in SLOT_FRACTIONS]
            free_slots = (slot for slot in slots if situation.opponent_distance(slot) > MIN_SLOT_CLEARANCE_M)
            target = next(free_slots, slots[0])
        return Order(target, await_pass(situation, target).heading, contests=True)

    return Role(name, (start + end) / 2, take_edge, urgency=POACHER_URGENCY, is_static=True)
