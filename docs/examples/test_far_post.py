from pathlib import Path

from golazo_tools.arena.conditions import ball_near, goal_for, no_fouls


def test_cross_to_the_far_post_scores(scene):
    scene.strategy = f"{Path(__file__).with_name('far_post.py')}:FarPost"
    scene.ball(at=(5.0, 3.5))
    scene.ours(1, at=(4.0, 3.0))
    scene.ours(2, at=(2.0, -1.0))
    scene.theirs(0, at=(5.8, 0.7), keeper=True)
    scene.run(seconds=8, always=[no_fouls], eventually=[ball_near((3.2, -1.5), 0.7)], until=goal_for)
