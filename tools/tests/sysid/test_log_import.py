from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo.model.errors import UserError
from golazo_tools.sysid.log import Mount, write_log
from golazo_tools.sysid.log_import import read_log

DUTIES = np.repeat([12.5, -20.25, 30.0], 20)
SPEEDS = np.column_stack([np.sin(np.arange(60)) * 50, np.cos(np.arange(60)) * 40]).round(3)


def format_csv(separator=",", decimal=".", time_step=None, column_order=(0, 1, 2)):
    rows = np.column_stack([DUTIES, SPEEDS])[:, column_order]
    if time_step:
        rows = np.column_stack([np.arange(60) * time_step, rows])
    return "".join(separator.join(f"{cell:g}".replace(".", decimal) for cell in row) + "\n" for row in rows)


@pytest.fixture
def read_content(tmp_path):

    def write_and_read(content, period=None):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_log(path, period)

    return write_and_read


@pytest.mark.parametrize(
    ("content", "period"),
    [
        (format_csv(), 0.002),
        (format_csv(time_step=0.002), None),
        (format_csv(time_step=2), 0.002),
        (format_csv(time_step=1), 0.002),
        ("PWM,M1,M2\n" + format_csv(), 0.002),
        ("entrada,a,b\n" + format_csv(), 0.002),
        ("w2,w1,Duty (%)\n" + format_csv(column_order=(2, 1, 0)), 0.002),
        ("\ufeffTime [ms];PWM;Speed 1;Speed 2\n" + format_csv(";", ",", time_step=2), None),
        ("time,pwm,w1,w2\nus,%,rad/s,rad/s\n" + format_csv(time_step=2000), None),
        ("Robot 3, on the stand\n\nt\tu\tw1\tw2\n" + format_csv("\t", time_step=0.002), None),
        (format_csv("   "), 0.002),
        (format_csv(" ", ","), 0.002),
        (format_csv(", ").replace("\n", ",\r\n\r\n"), 0.002),
        (format_csv() + "0,0,0\n" * 500, 0.002),
        (format_csv(time_step=0.002) + "0,0,0,0\n" * 500, None),
        (format_csv() + "12.5,3", 0.002),
        ("note,pwm,w1,w2\n" + "".join(f"ok,{line}\n" for line in format_csv().split()), 0.002),
        ("# robot 3\n" + format_csv() + "# done\n", 0.002),
        ("pwm,w1,w2,battery\n" + format_csv().replace("\n", ",16.1\n"), 0.002),
    ],
)
def test_csv_variants_parse_to_identical_samples(read_content, content, period):
    log = read_content(content, period)
    assert log.period == 0.002
    assert np.array_equal(log.speeds, SPEEDS)
    assert np.array_equal(log.duties[:, 1], DUTIES)


@pytest.mark.parametrize(
    ("content", "period", "expected_message"),
    [
        (format_csv(), None, "no time column: specify the sample period"),
        (format_csv(time_step=2), None, "no stated unit"),
        (format_csv(time_step=0.002), 0.001, "0.002 s apart"),
        (format_csv(), 2.0, "--period 2 is out of range: expected 0.0001 to 0.1 seconds"),
        (format_csv(time_step=0.002) * 2, None, "line 61: the timestamp does not increase"),
        (format_csv() + "1,2,oops\n" + format_csv(), 0.002, "line 61: 'oops'"),
        ("#DIV/0!,2,3\n" + format_csv(), 0.002, "line 1: '#DIV/0!'"),
        (format_csv() + "150,2,3\n", 0.002, "line 61: the PWM exceeds"),
        (format_csv() + "15,2,inf\n", 0.002, "line 61: the speed exceeds ±5000 rad/s"),
        (format_csv(column_order=(1, 0)), 0.002, "column 2 changes as rarely as a PWM column"),
        (format_csv(column_order=(0, 1, 2, 1, 2, 1)), 0.002, "5 speed columns"),
        (format_csv(",", ","), 0.002, "speed columns"),
        ("0.1,5\n0.3,4\n0.2,7\n", 0.002, "fraction"),
        (format_csv().encode("utf-16"), 0.002, "UTF-8"),
        ("", 0.002, "no numeric rows"),
        pytest.param("1,2\n" * 2_000_001, 0.002, "over 2,000,000 lines", id="too long"),
        (format_csv(column_order=(1,) * 65), 0.002, "65 columns"),
        ("0,0\n" * 9, 0.002, "0 nonzero rows"),
        ("# golazo motor log format=2\n" + format_csv(), 0.002, "update Golazo"),
    ],
)
def test_ambiguous_or_invalid_log_raises_specific_error(read_content, content, period, expected_message):
    with pytest.raises(UserError, match=expected_message):
        read_content(content, period)


def test_an_empty_column_between_motors_is_reported(read_content):
    content = "".join(f"{duty},{first},,{last}\n" for duty, (first, last) in zip(DUTIES, SPEEDS, strict=True))
    assert read_content(content, 0.002).notes == ("column 3 of log.csv is empty, and is left out",)


def test_rpm_is_converted_to_radians_per_second(read_content):
    assert read_content("pwm,rpm1,rpm2\n" + format_csv(), 0.002).speeds == pytest.approx(SPEEDS * np.pi / 30)


def test_log_round_trip_preserves_metadata_and_missing_samples(make_log, tmp_path):
    log = replace(make_log(level_count=4), mount=Mount.FLOOR, battery_v=15.5)
    log.speeds[300:320] = np.nan
    with (tmp_path / "own.csv").open("wb") as file:
        write_log(log, file)
    loaded = read_log(tmp_path / "own.csv")
    assert (loaded.period, loaded.mount, loaded.battery_v) == (0.002, Mount.FLOOR, 15.5)
    assert np.array_equal(loaded.speeds, log.speeds, equal_nan=True)
    assert "20 samples are missing" in loaded.notes[0]


@given(
    st.lists(st.lists(st.sampled_from(["0", "1", "-2.5", "30", "7,5", "", "nan", "t", "pwm", '"', "1e999"])))
)
def test_arbitrary_table_parses_or_raises_user_error_with_filename(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(";".join, rows)))
    try:
        log = read_log(path, 0.002)
    except UserError as error:
        message = str(error)
    else:
        message = path.name
        assert log.duties.shape == log.speeds.shape
        assert np.isfinite(log.duties).all()
    assert path.name in message
