from dataclasses import dataclass, replace

import pytest

from golazo.model.color import Color
from golazo.model.geometry import ZERO
from golazo_tools.simulator.spec import REFERENCE_ROBOT, Motor, RobotSpec


@dataclass(frozen=True)
class ExtendedRobotSpec(RobotSpec):
    lid_height: float = 0.15


@dataclass(frozen=True)
class ExtendedMotor(Motor):
    backlash: float = 0.01


@pytest.mark.parametrize(
    ("spec", "field_name"),
    [(ExtendedRobotSpec(), "lid_height"), (RobotSpec(motors=(ExtendedMotor(),) * 4), "backlash")],
)
def test_spec_field_without_record_field_raises(simulator, spec, field_name):
    with pytest.raises(TypeError, match=rf"unexpected \['{field_name}'\]"):
        simulator.place_robot(Color.BLUE, 1, ZERO, spec=spec)


def test_record_field_without_spec_field_raises(simulator):
    spec = replace(REFERENCE_ROBOT)
    del vars(spec)["mass"]
    with pytest.raises(TypeError, match=r"missing \['mass'\]"):
        simulator.place_robot(Color.BLUE, 1, ZERO, spec=spec)
