from golazo.analysis.options import pass_to
from golazo.model.geometry import Vec
from golazo.tactics.attacker import Attacker
from golazo.tactics.restart_kicker import RestartKicker


def test_pass_becomes_chip_when_blocker_enters_line_during_run_up(situation):
    kicker = RestartKicker(
        Attacker(lambda situation, robot, origin, current: pass_to(situation, origin, Vec(3.0, 0.0), 2))
    )

    def compute_order(blocker):
        current_situation = situation((0, 0), ours=[(-0.2, 0), (3, 0)], theirs=[blocker], time=9.0)
        return kicker(current_situation, current_situation.ours[1])

    flat, chip = compute_order((0.7, 0.4)), compute_order((0.7, 0.3, 0, -1))
    assert flat.kick_speed > 0
    assert (flat.chip, chip.chip) == (False, True)
    assert chip.heading == flat.heading
