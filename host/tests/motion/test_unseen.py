from golazo.model.geometry import Vec
from golazo.motion.order import Order


def test_opponent_margin_grows_with_time_since_last_detection(create_harness):
    def measure_min_distance(unseen_s):
        harness = create_harness()
        robot, opponent = harness.place_robot(1, -2, 0), harness.place_opponent(0, 0)
        opponent.unseen = unseen_s
        return harness.measure_minimum(lambda: robot.position.length, 3, {1: Order(Vec(2, 0), 0)})

    assert measure_min_distance(0.45) > measure_min_distance(0.0) + 0.08
