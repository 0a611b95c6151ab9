from dataclasses import replace

import numpy as np
import pytest

from golazo.model.errors import UserError
from golazo_tools.sysid.fit import fit_motors, split_log
from golazo_tools.sysid.log_import import read_log


def test_fit_recovers_known_parameters_within_reported_uncertainty(make_log):
    fit = fit_motors(*split_log(make_log()))
    (motor,) = fit.motors
    assert fit.kind == "coasting"
    assert fit.warnings == []
    assert motor.fit_percent > 98 > 85 > motor.transfer_function_fit_percent
    assert motor.model[:6] == pytest.approx(make_log.motor[:6], rel=0.05)
    assert abs(motor.model.gain - 6.0) < 4 * motor.uncertainty.gain < 0.06


@pytest.mark.parametrize(("name", "min_fit_percent"), [("suspended", 87), ("floor", 60)])
def test_real_logs_reach_minimum_fit_and_report_drift(shared_data, name, min_fit_percent):
    fit = fit_motors(*split_log(read_log(shared_data / "motors" / f"{name}.csv", 0.002), 30, 30))
    assert min(motor.fit_percent for motor in fit.motors) >= min_fit_percent
    assert "time constant" in fit.drift_warnings[0]
    assert not fit.mismatch_warnings
    assert not fit.rejection_reasons


def test_gain_mismatch_produces_warning(make_log):
    fit = fit_motors(*split_log(make_log([make_log.motor, make_log.motor._replace(gain=5.0)])))
    assert fit.warnings == ["the motors differ: the gain of motor 2 is 5, and of motor 1 6"]


def test_time_constant_drift_produces_warning(make_log):
    log, slower_log = make_log(), make_log([make_log.motor._replace(time_constant=0.2)])
    log.speeds[5000:] = slower_log.speeds[5000:]
    assert "time constant goes from 0.12 to 0.2" in fit_motors(*split_log(log)).drift_warnings[0]


def test_fit_of_pure_noise_is_rejected(make_log):
    log = make_log()
    fit = fit_motors(*split_log(replace(log, speeds=np.random.default_rng(1).normal(size=log.speeds.shape))))
    assert not fit.as_dict()["supported"]
    assert "cannot support" in fit.warnings[-1]


def test_split_rejects_too_few_levels_or_constant_speed(make_log):
    with pytest.raises(UserError, match="2 PWM levels"):
        split_log(make_log(level_count=4))
    log = make_log([make_log.motor] * 2)
    log.speeds[:, 1] = 0
    with pytest.raises(UserError, match="motor 2's speed never changes"):
        split_log(log)


def test_fit_tolerates_inverted_polarity_and_missing_samples(make_log):
    log = make_log()
    log.speeds[1000:1400] = np.nan
    fit = fit_motors(*split_log(replace(log, speeds=-log.speeds)))
    assert fit.motors[0].model.gain == pytest.approx(6.0, rel=0.01)
    assert "negated" in fit.warnings[0]
