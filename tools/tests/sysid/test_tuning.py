import json
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo_firmware.robot.wheel_control import KP
from golazo_tools.simulator.robot_file import RobotModel, load_model, serialize_model
from golazo_tools.simulator.spec import REFERENCE_ROBOT, random_robot
from golazo_tools.sysid.capture import Experiment, capture_log
from golazo_tools.sysid.fit import split_log
from golazo_tools.sysid.identify import identify_robot
from golazo_tools.sysid.log import Mount
from golazo_tools.sysid.mechanics import compute_axis_time_constants, compute_motor_model
from golazo_tools.sysid.rig import SimulatedRig
from golazo_tools.sysid.tune import TuningSpec, compute_worst_margins, tune_robot, tune_wheels
from golazo_tools.sysid.validate import compute_square_error, drive_square, measure_transient_response


def ignore_arguments(*_):
    pass


def identify_simulated_robot(truth, mounts=tuple(Mount)):
    model = RobotModel()
    for mount in mounts:
        rig = SimulatedRig(truth, suspended=mount is Mount.SUSPENDED)
        _, model = identify_robot(
            *split_log(capture_log(rig, Experiment(mount), ignore_arguments, ignore_arguments)), model
        )
    return model


@pytest.mark.parametrize(("seed", "mounts"), [(3, tuple(Mount)), (7, tuple(Mount)), (11, [Mount.FLOOR])])
def test_identified_random_robot_meets_tuning_spec(seed, mounts):
    truth = random_robot(seed)
    model = identify_simulated_robot(truth, mounts)
    assert compute_axis_time_constants(model.spec) == pytest.approx(
        compute_axis_time_constants(truth), rel=0.05
    )
    if Mount.SUSPENDED in mounts:
        for identified_motor, true_motor in zip(model.spec.motors, truth.motors, strict=True):
            assert compute_motor_model(model.spec, identified_motor)[:2] == pytest.approx(
                compute_motor_model(truth, true_motor)[:2], rel=0.05
            )
    rig = SimulatedRig(
        replace(truth, drive_parameters=tune_wheels(model.spec, TuningSpec()).drive_parameters)
    )
    response = measure_transient_response(rig)
    assert response.settling_s < 0.25
    assert response.overshoot_percent < 5
    assert response.ramp_lag_s < 0.02
    assert compute_square_error(drive_square(rig, 0.5)) < 0.01


@pytest.mark.parametrize(("seed", "radius"), [(seed, radius) for seed in range(5) for radius in (0.5, 1.0)])
def test_floor_capture_stays_within_radius(seed, radius):
    rig, distances = SimulatedRig(random_robot(seed)), []
    original_set_duties = rig.set_duties

    def record_distance(duties):
        distances.append(np.hypot(*rig.simulator.truth().robots[0, :2]))
        original_set_duties(duties)

    rig.set_duties = record_distance
    assert capture_log(
        rig, Experiment(Mount.FLOOR, seed=seed, radius_m=radius), ignore_arguments, ignore_arguments
    ).has_translation
    assert 0.1 < max(distances) < radius - 0.09


def test_keyboard_interrupt_stops_motors_and_preserves_samples():
    def raise_interrupt(_, completed_count, __):
        if completed_count == 5:
            raise KeyboardInterrupt

    rig, saved_logs = SimulatedRig(REFERENCE_ROBOT, suspended=True), []
    with pytest.raises(KeyboardInterrupt):
        capture_log(rig, Experiment(Mount.SUSPENDED), raise_interrupt, saved_logs.append)
    assert len(np.unique(saved_logs[0].duties)) == 5
    rig.simulator.advance(2.0)
    assert np.abs(rig.pins.wheel_speeds).max() < 1


def test_gain_margin_predicts_onset_of_firmware_oscillation():
    spec = tune_wheels(REFERENCE_ROBOT, TuningSpec())
    critical_factor = 10 ** (compute_worst_margins(spec, delay_s=0.0)["suspended"].gain / 20)

    def measure_ripple(factor):
        values = list(spec.drive_parameters)
        values[KP : KP + 4] = [round(values[KP] * factor)] * 4
        rig = SimulatedRig(replace(spec, drive_parameters=tuple(values)), suspended=True)
        with rig.record_samples() as recording:
            for _ in rig.iterate_frames(recording, 1.0):
                rig.set_velocity(spin=10.0)
        return recording.speeds[-300:].std()

    assert measure_ripple(1.4 * critical_factor) > 3 * measure_ripple(0.5 * critical_factor)


def test_temperature_limit_derates_acceleration_and_unmet_settling_time_warns():
    tuning = tune_robot(
        RobotModel(), TuningSpec(settling_time_s=0.05, max_winding_temperature_c=60), Settings()
    )
    assert tuning.max_winding_temperature_c <= 60
    assert tuning.settings.motion.acceleration < Settings().motion.acceleration
    assert min(margins.phase for margins in tuning.margins.values()) >= 45
    assert tuning.path_error_m < 0.02
    assert "settling time will be" in tuning.warnings[0]


def test_a_model_file_round_trips(tmp_path):
    model = RobotModel(tune_wheels(random_robot(2), TuningSpec()), frozenset({"floor"}))
    (tmp_path / "robot.json").write_text(serialize_model(model))
    assert load_model(tmp_path / "robot.json") == model


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"version": 3}, "version 3"),
        ({"format": "other"}, "not a robot model"),
        ({"mass": -1}, "mass"),
        ({"drive_parameters": {"resistance": 0}}, "resistance of 0"),
    ],
)
def test_invalid_model_file_error_names_file_and_cause(tmp_path, overrides, expected_message):
    (tmp_path / "robot.json").write_text(json.dumps(json.loads(serialize_model(RobotModel())) | overrides))
    with pytest.raises(UserError, match=rf"robot\.json.*{expected_message}"):
        load_model(tmp_path / "robot.json")
