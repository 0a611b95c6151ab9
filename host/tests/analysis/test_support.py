from itertools import combinations

from golazo.analysis.sectors import get_sector_grid, is_valid_pass_target
from golazo.analysis.support import SupportPointSelector
from golazo.model.field import FIELD_A


def select_points(context, count=4, selector=None):
    return (selector or SupportPointSelector()).select_points(context, context.ball.position, count)


def test_support_points_are_spaced_valid_and_outside_shot_line(situation):
    context = situation((2, 0), theirs=[(4, 0), (5.8, 0)])
    selected = select_points(context)
    assert len(selected) == 4
    assert all(
        a.distance_to(b) >= context.settings.strategy.support_spacing for a, b in combinations(selected, 2)
    )
    assert all(is_valid_pass_target(FIELD_A, point) for point in selected)
    assert all(
        point.distance_to_segment(context.ball.position, FIELD_A.their_goal) > 0.4 for point in selected
    )


def test_sector_table_takes_precedence_over_spacing(situation):
    context = situation((0, 0), strategy={"support_sectors": {"mid_center": ["wing_left"]}})
    selected = select_points(context, 6)
    assert len(set(selected)) == 6
    assert {get_sector_grid(FIELD_A).find_sector(point) for point in selected} == {"wing_left"}


def test_covered_point_is_replaced_only_after_support_period(situation):
    selector = SupportPointSelector()
    [initial_point] = select_points(situation((0, 0)), 1, selector)
    marker = [(*initial_point.toward(FIELD_A.their_goal, 0.25),)]
    assert select_points(situation((0, 0), theirs=marker, time=0.1), 1, selector) == [initial_point]
    # The update spans several frames, in which the previous selection is returned.
    selections = [
        select_points(situation((0, 0), theirs=marker, time=1.0 + frame / 60), 1, selector)
        for frame in range(5)
    ]
    assert selections[0] == selections[1] == [initial_point] != selections[-1]


def test_selection_is_stable_under_small_position_changes(situation):
    selector = SupportPointSelector()
    frames = [
        situation((1, 0.03 * step), theirs=[(4, 0.02 * step), (5.8, 0)], time=step) for step in range(5)
    ]
    assert len({frozenset(select_points(context, 4, selector)) for context in frames}) == 1
