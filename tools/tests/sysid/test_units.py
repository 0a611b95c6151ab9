import math
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.errors import UserError
from golazo_tools.diagnostics.telemetry_csv import COLUMNS
from golazo_tools.simulator.spec import REFERENCE_ROBOT, Motor
from golazo_tools.sysid.log_import import read_log
from golazo_tools.sysid.tune import TuningSpec, tune_wheels
from golazo_tools.sysid.units import UnitOptions

DUTIES = np.repeat([12.5, -20.25, 30.0], 20)
SPEEDS = np.sin(np.arange(60)) * 50
PERIOD_S = 0.002
OPTIONS = UnitOptions(battery_v=16.0, wheel_radius_m=0.03, encoder_counts=1000)
NO_OPTIONS = UnitOptions()
COUNTS_PER_RADIAN = 1000 / math.tau

# The value of 1 rad/s or of 1 % in each unit.
SPEED_HEADERS = {
    1.0: "speed|speed (rad/s)|w_rad_s|omega [rad s⁻¹]|vel_radps|speed (rad/sec)|speed_rad_per_s|speed_rads"
    "|Speed (radians per second)|speed (front left)|w[0]|speed_rad|ω (rad·s^-1)|speed_r|steps_speed_rad_s",
    1e3: "speed (mrad/s)",
    60 / math.tau: "rpm|speedRPM|motorrpm|rev/min|speed (r/min)|Drehzahl [1/min]|n (min⁻¹)|n (U/min)|RPM1"
    "|speed_rev_per_min|revolutions per minute|speed (rev min-1)|speed (r.p.m.)",
    0.06 / math.tau: "speed (krpm)|speed_kRPM",
    1 / math.tau: "speed_rps|RPS|speed (rev/s)|speed_rev_s|turns/s|speed (revs/sec)",
    180 / math.pi: "speed (deg/s)|speed [°/s]|speed_dps|speed_deg_s|degrees per second",
    0.03: "speed (m/s)|v_mps|speed_m_s|speed [m s-1]|velocity (meters per second)",
    30.0: "speed (mm/s)|speed_mm_s",
    0.108: "speed (km/h)|speed_kmh",
    COUNTS_PER_RADIAN: "ticks/s|encoder_counts_per_sec|speed_cps|speed (pulses/s)",
    COUNTS_PER_RADIAN * PERIOD_S: "counts/sample|ticks_per_loop|ticks/2ms",
    COUNTS_PER_RADIAN * 0.01: "speed (counts/10 ms)",
}
PWM_HEADERS = {
    1.0: "pwm|PWM (%)|duty_percent|duty%|pwm (0-100)|duty_pct|pwm1|pwm (-100..100)|u",
    2.55: "pwm (0-255)|pwm [0..255]|pwm_255|pwm (8-bit)|PWM (-255 to 255)|pwm (±255)"
    "|pwm_0_255|pwm/255|pwm (0\N{EN DASH}255)",
    10.23: "pwm (0-1023)|pwm_10bit",
    10.0: "duty (‰)|duty_permille|pwm (max 1000)",
    0.01: "duty (0-1)|duty (-1..1)|duty_fraction|duty (0.0-1.0)",
    0.16: "input (V)|voltage|input_volts|u [V]|motor_voltage_v|input (0-16 V)",
    160.0: "input (mV)|input_mV",
}


def list_cases(headers):
    return [(name, scale) for scale, names in headers.items() for name in names.split("|")]


@pytest.fixture
def read_table(tmp_path):
    def write_and_read(header, columns, options=NO_OPTIONS, separator=";", **arguments):
        path = tmp_path / "log.csv"
        np.savetxt(
            path, np.column_stack(columns), delimiter=separator, header=header, comments="", encoding="utf-8"
        )
        return read_log(path, PERIOD_S, options, **arguments)

    return write_and_read


@pytest.mark.parametrize(("name", "scale"), list_cases(SPEED_HEADERS))
def test_speed_is_converted_to_radians_per_second(read_table, name, scale):
    assert read_table(f"pwm;{name}", [DUTIES, SPEEDS * scale], OPTIONS).speeds[:, 0] == pytest.approx(SPEEDS)


@pytest.mark.parametrize(("name", "scale"), list_cases(PWM_HEADERS))
def test_pwm_is_converted_to_percent(read_table, name, scale):
    assert read_table(f"{name};speed", [DUTIES * scale, SPEEDS], OPTIONS).duties[:, 0] == pytest.approx(
        DUTIES
    )


@pytest.mark.parametrize(
    ("header", "separator"),
    [
        ("pwm (0-255) speed (rev / min)", " "),
        ("pwm;speed\n0-255;rpm", ";"),
        ("pwm speed\n[0-255] [rpm]", " "),
    ],
)
def test_units_are_read_in_any_header_layout(read_table, header, separator):
    log = read_table(header, [DUTIES * 2.55, SPEEDS * 60 / math.tau], separator=separator)
    assert (log.duties[:, 0], log.speeds[:, 0]) == (pytest.approx(DUTIES), pytest.approx(SPEEDS))


@pytest.mark.parametrize(
    ("header", "column", "option"),
    [
        ("pwm;speed (m/s)", "speed (m/s)", "--wheel-radius"),
        ("pwm;encoder_ticks", "encoder_ticks", "--speed-unit"),
        ("pwm;Ticks/s", "Ticks/s", "--encoder-counts"),
        ("pwm;speed (Hz)", "speed (Hz)", "--speed-unit"),
        ("pwm;speed (1/s)", "speed (1/s)", "--speed-unit"),
        ("pwm;speed_ms", "speed_ms", "--speed-unit"),
        ("pwm;speed (knots)", "speed (knots)", "--speed-unit"),
        ("pwm;speed (%)", "speed (%)", "--speed-unit"),
        ("pwm;erpm", "erpm", "--speed-unit"),
        ("pwm;rpm_x10", "rpm_x10", "--speed-unit"),
        ("pwm;speed (0.1 rad/s)", "speed (0.1 rad/s)", "--speed-unit"),
        ("Speeds are in rpm\npwm;speed", "speed", "--speed-unit"),
        ("input (V);speed", "input (V)", "--battery"),
        ("input (A);speed", "input (A)", "--pwm-unit"),
        ("pwm_raw;speed", "pwm_raw", "--pwm-unit"),
        ("pwm (1000-2000);speed", "pwm (1000-2000)", "--pwm-unit"),
        ("pwm_us;speed", "pwm_us", "--pwm-unit"),
    ],
)
def test_ambiguous_unit_names_column_and_option(read_table, header, column, option):
    with pytest.raises(UserError) as error:
        read_table(header, [DUTIES, SPEEDS])
    assert repr(column) in str(error.value)
    assert option in str(error.value)


@pytest.mark.parametrize("speed_unit", ["counts/sample", "total-counts"])
def test_options_resolve_ambiguous_units(read_table, speed_unit):
    counts = SPEEDS * COUNTS_PER_RADIAN * PERIOD_S
    columns = [DUTIES * 8, counts.cumsum() if speed_unit == "total-counts" else counts]
    log = read_table(
        "pwm_raw;encoder_ticks", columns, replace(OPTIONS, pwm_unit="800", speed_unit=speed_unit)
    )
    assert (log.duties[:, 0], log.speeds[1:, 0]) == (pytest.approx(DUTIES), pytest.approx(SPEEDS[1:]))


@pytest.mark.parametrize(("name", "step"), [("time (min)", PERIOD_S / 60), ("t_ns", 2e6), ("timeMs", 2.0)])
def test_time_is_converted_to_seconds(tmp_path, name, step):
    table = np.column_stack([np.arange(60) * step, DUTIES, SPEEDS])
    np.savetxt(tmp_path / "log.csv", table, delimiter=",", header=f"{name},pwm,speed", comments="")
    assert read_log(tmp_path / "log.csv").period == PERIOD_S


@pytest.mark.parametrize("header", ["time,pwm,speed\n", ""])
def test_units_in_cells_are_converted(tmp_path, header):
    rows = [f"{2 * row} ms,{DUTIES[row]}%,{SPEEDS[row] * 60 / math.tau:.8f} rpm" for row in range(60)]
    (tmp_path / "log.csv").write_text(header + "\n".join(rows))
    log = read_log(tmp_path / "log.csv")
    assert (log.period, log.duties[:, 0].tolist()) == (PERIOD_S, DUTIES.tolist())
    assert log.speeds[:, 0] == pytest.approx(SPEEDS)


def test_empty_last_column_is_reported(read_table):
    assert read_table("pwm;speed1;speed2", [DUTIES, SPEEDS]).notes == (
        "column 3 of log.csv is empty, and is left out",
    )


def test_multi_robot_telemetry_requires_robot_id(read_table):
    table = np.zeros((120, len(COLUMNS) - 1))
    table[:, 0], table[:, 1] = np.arange(120) * PERIOD_S / 2, np.tile([3, 5], 60)
    table[:, 7:11] = np.column_stack([SPEEDS, SPEEDS / 2]).reshape(-1, 1)
    table[:, 11:15] = np.repeat(DUTIES, 2)[:, None]
    header = ";".join(COLUMNS[:-1])
    for robot_id in None, 4:
        with pytest.raises(UserError, match="column 'id' has the robots 3, 5: choose one with --id"):
            read_table(header, [table], robot_id=robot_id)
    assert read_table(header, [table], robot_id=5).speeds[:, 3] == pytest.approx(SPEEDS / 2)


def test_robot_names_as_text_are_not_merged(tmp_path):
    rows = [f"{'AB'[index // 30]},{DUTIES[index]},{SPEEDS[index]}" for index in range(60)]
    (tmp_path / "log.csv").write_text("\n".join(["Robot,pwm,speed", *rows]))
    with pytest.raises(UserError, match="column 'Robot' has several values"):
        read_log(tmp_path / "log.csv", PERIOD_S)


@pytest.mark.parametrize(
    ("motor", "message"),
    [
        (Motor(torque_constant=0.0251 * math.tau), "motor 1 has 0.158 Nm/A at the wheel, but the settings"),
        (Motor(torque_constant=0.0251 * math.tau / 60), "implausible: wheel 1 would reach 6239 rad/s"),
        (Motor(dead_zone=0.4), "dead_zone_front_left = 4000"),
    ],
)
def test_model_that_would_be_clipped_or_is_implausible_is_not_tuned(motor, message):
    with pytest.raises(UserError, match=message):
        tune_wheels(replace(REFERENCE_ROBOT, motors=(motor,) * 4), TuningSpec())
