from golazo import draw
from golazo.analysis.passes import FACTOR_NAMES
from golazo.model.settings import Settings
from golazo.plays.strategies import load_strategy


def test_pass_factors_are_plotted_in_frames_between_decisions(situation):
    strategy = load_strategy()
    for frame in range(3):
        world = situation((1, 0), ours=[(0.8, 0), (3, 2)], theirs=[(4, 0)], time=frame / 60).world
        canvas = draw.Canvas()
        with draw.onto(canvas):
            strategy(world, Settings())
        assert {f"attack.pass.{factor}" for factor in FACTOR_NAMES} <= set(canvas.plots)
