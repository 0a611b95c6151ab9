from golazo.analysis.situation import Blackboard


def test_robot_on_ball_trajectory_is_preferred_to_closer_robot_behind_ball(situation):
    context = situation((0, 0), rolling=(3, 0), ours=[(-0.3, 0), (3, 0.3)])
    assert context.ball_player.id == 2
    assert context.interceptions[2].is_in_time
    assert 2 < context.interceptions[2].point.x < 3.1


def test_interception_is_not_in_time_if_ball_leaves_field_first(situation):
    assert not situation((0, 4), rolling=(0, 3), ours=[(0, 0)]).interceptions[1].is_in_time


def test_hysteresis_keeps_ball_player_when_teammate_is_slightly_closer(situation):
    context = situation((0, 0), ours=[(-1.1, 0), (1.0, 0)], blackboard=Blackboard(ball_player_id=1))
    assert context.ball_player.id == 1


def test_lead_sign_indicates_which_team_intercepts_first(situation):
    assert situation((0, 0), ours=[(-1, 0)], theirs=[(3, 0)]).lead > 0.5
    assert situation((0, 0), ours=[(-3, 0)], theirs=[(1, 0)]).lead < -0.5


def test_only_a_keeper_intercepts_a_cross_in_the_defense_area(situation):
    context = situation((4.5, 1.7), rolling=(0, -2), ours=[(4.05, 0)], theirs=[(5, 0)])
    assert context.interceptions[1].point.y < -1.8
    assert abs(context.their_interception[1].point.y) < 1


def test_robot_that_holds_a_moving_ball_stays_the_ball_player(situation):
    context = situation((0, 0), rolling=(1.4, 0), ours=[(0, -0.1, 1.4, 0), (0.5, 0)])
    context.ours[1].has_ball = True
    assert context.ball_player.id == 1
