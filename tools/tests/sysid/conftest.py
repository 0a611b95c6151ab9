import numpy as np
import pytest

from golazo_tools.sysid.log import MotorLog
from golazo_tools.sysid.models import ModelKind, MotorModel, predict_speeds

MOTOR = MotorModel(gain=6.0, time_constant=0.12, delay=0.004, dead_zone=9.0, friction=80.0, drag=0.5)


@pytest.fixture(scope="session")
def make_log():
    """Return a factory for logs of known motors: by default 40 levels, sampled at 2 ms with encoder noise."""

    def build_log(motors=(MOTOR,), level_count=40, seed=0, noise_std_dev=0.5):
        rng = np.random.default_rng(seed)
        duties = np.repeat(rng.uniform(-35, 35, level_count).round(2), 250)
        speeds = np.column_stack(
            [predict_speeds(ModelKind.COASTING, motor, duties, 0.0, 0.002) for motor in motors]
        )
        speeds = (speeds + rng.normal(0, noise_std_dev, speeds.shape)).round(3)
        return MotorLog(0.002, np.column_stack([duties] * len(motors)), speeds)

    build_log.motor = MOTOR
    return build_log
