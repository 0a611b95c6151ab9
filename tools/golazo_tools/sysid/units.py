"""The units of a motor log's columns: parsed from a header or an option, and converted to %, rad/s and s."""

import math
import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.errors import UserError

SPEED_UNITS = "rad/s, rpm, rev/s, deg/s, m/s, mm/s, counts/s, counts/sample or total-counts"
PWM_UNITS = "%, V, or the value at full duty, such as 255"

_SECONDS_PER_UNIT = {
    r"ns|nsecs?|nano\w*": 1e-9,
    r"[uμ]s|[uμ]secs?|micro\w*": 1e-6,
    r"ms|msecs?|millis\w*|milli": 1e-3,
    r"s|secs?|segs?|seconds?|segundos?|sekunden?": 1.0,
    r"mins?|minut\w+": 60.0,
    r"h|hrs?|hours?": 3600.0,
}
_RADIANS_PER_UNIT = {
    r"rads?|radians?": 1.0,
    r"mrad": 1e-3,
    r"r|u|tr|rot|revs?|revolutions?|rotations?|turns?": math.tau,
    r"deg|degs|degrees?|graus?|°": math.pi / 180,
}
_METRES_PER_UNIT = {
    r"m|met(?:er|re)s?": 1.0,
    r"cm": 0.01,
    r"mm": 1e-3,
    r"km": 1e3,
    r"ft": 0.3048,
    r"in|inch": 0.0254,
}
_COUNT_PATTERN = r"(?:tick|count|cnt|pulse|pulso|step|increment)s?|impulse"
_SAMPLE_PATTERN = r"samples?|rows?|periods?|loops?|cycles?|ticks?|dt"
# Abbreviation patterns and their expansions.
_ABBREVIATIONS = {
    r"k ?rpm": "krpm",
    r"(?<![ke])rpm|(?<=[a-z]{2}e)rpm|(?<!\d)1 ?/ ?min|(?<![a-z/] )(?<![a-z/])min ?\^?-1": "rev/min",
    r"r\.p\.m\.?": "rev/min",
    r"rps": "rev/s",
    r"rad ?ps|radse?c?(?![a-z/]| per| s)|radpers\w*": "rad/s",
    r"(?<![a-z])(?:dps|degps)": "deg/s",
    r"(?<![a-z])mps": "m/s",
    r"(?<![a-z])mmps": "mm/s",
    r"(?<![a-z])(?:kmh|kph)": "km/h",
    r"(?<![a-z])[cpt]ps": "counts/s",
}
# These words in a speed header indicate a unit, even one that cannot be converted.
_SPEED_UNIT_HINT = (
    rf"{_COUNT_PATTERN}|enc|encoders?|k?hz|raw|adc|lsb|erpm|mph|fps|percent|pct|per|norm\w*|mm|cm|ms"
    r"|deg|degrees?|revs?|revolutions?|rot|turns|mrad|[a-z]*[°%]"
)
# A unit other than rad/s in a title. After a number it is a quantity, as in "5000 rpm motor".
_TITLE_SPEED_UNIT = r"(?<!\d)(?<!\d )(?:rp[ms]|(?:revs?|deg|°|[cm]?m|ticks|counts|pulses)/(?:s|sec|min))"
_PWM_UNIT_HINT = r"raw|counts?|ticks?|adc|dac|lsb|[uμm]s|m?a|amps?|current|torque|nm|rad|rpm"
# Words in brackets that describe a column, and are no unit.
_DESCRIPTIONS = (
    r"front|rear|back|left|right|[fbr][lr]|[lr][fbr]?|motor|wheel|roda|[mw]|measured|actual|filtered|signed"
    r"|pwm|duty|cycle|speed|input|output|command|cmd"
)
_NUMBER_PATTERN = r"\d+(?:\.\d+)?"


@dataclass(frozen=True)
class UnitOptions:
    """Command-line options for a log's units. They override the units in the header."""

    pwm_unit: str | None = None
    speed_unit: str | None = None
    battery_v: float | None = None
    wheel_radius_m: float | None = None
    encoder_counts: float | None = None  # per turn of the wheel


@dataclass(frozen=True)
class _SpeedUnit:
    scale: float  # radians, metres or counts in one unit
    quantity: str  # "angle", "distance" or "counts"
    interval_s: float | None  # None: one sample
    is_total: bool = False


def normalize_name(name: str) -> str:
    """Return `name` in lower case, with spaces between the words of `snake_case` and `camelCase`."""
    name = unicodedata.normalize("NFKC", name).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name.replace("\N{FRACTION SLASH}", "/"))
    return re.sub(r"[\s_·⋅*]+", " ", name).lower().strip("# ")


def find_time_unit(name: str) -> float | None:
    """Return the seconds in the unit that the header `name` states, or None if it states none."""
    text = normalize_name(name)
    return next((seconds for pattern, seconds in _SECONDS_PER_UNIT.items() if _has_word(pattern, text)), None)


def convert_speeds(
    values: FloatArray, name: str, period_s: float, title: str, options: UnitOptions
) -> FloatArray:
    """Return `values` in rad/s. A column with no unit in its header `name` or the `title` is in rad/s."""
    text = normalize_name(options.speed_unit or name)
    unit = _parse_speed_unit(text)
    if unit is None:
        if options.speed_unit:
            raise UserError(f"--speed-unit {options.speed_unit} is unknown: expected {SPEED_UNITS}")
        if _has_word(f"{_COUNT_PATTERN}|enc|encoders?", text):
            raise UserError(
                f"column {name!r} holds encoder counts over an unstated interval: add --encoder-counts N "
                "and --speed-unit counts/s, counts/sample or total-counts"
            )
        is_radians = _has_word("rad", text) and "/" not in text
        if not is_radians and (_has_word(_SPEED_UNIT_HINT, text) or _has_unknown_unit(text)):
            raise UserError(f"the unit of column {name!r} is ambiguous: add --speed-unit {SPEED_UNITS}")
        if _has_word(_TITLE_SPEED_UNIT, normalize_name(title)):
            raise UserError(
                f"column {name!r} has no unit, but the title specifies one: add --speed-unit {SPEED_UNITS}"
            )
        return values
    scale = unit.scale / (unit.interval_s or period_s)
    if unit.quantity == "distance":
        if options.wheel_radius_m is None:
            raise UserError(f"column {name!r} is a linear speed: add --wheel-radius in metres, such as 0.031")
        scale /= options.wheel_radius_m
    elif unit.quantity == "counts":
        if options.encoder_counts is None:
            raise UserError(f"column {name!r} holds encoder counts: add --encoder-counts, per wheel turn")
        scale *= math.tau / options.encoder_counts
    if unit.is_total:
        values = np.diff(values, prepend=np.nan)
        values[0] = values[1]
    return values * scale


def convert_duties(values: FloatArray, name: str, title: str, options: UnitOptions) -> FloatArray:
    """Return `values` in % of full duty. A column with no unit in its header `name` is in %."""
    text = normalize_name(options.pwm_unit or name)
    if options.pwm_unit and re.fullmatch(_NUMBER_PATTERN, text):
        text = f"0-{text}"
    full_scale = _parse_full_scale(text, name, options.battery_v)
    if full_scale is None:
        if options.pwm_unit:
            raise UserError(f"--pwm-unit {options.pwm_unit} is unknown: expected {PWM_UNITS}")
        if _has_word(_PWM_UNIT_HINT, text) or _has_unknown_unit(text) or re.search(r"\d{3}", text):
            raise UserError(f"the unit of column {name!r} is ambiguous: add --pwm-unit {PWM_UNITS}")
        if re.search(r"(?<![\d.:-])0 ?(?:-|\.\.+|to) ?(?:255|1023|4095|65535)\b", normalize_name(title)):
            raise UserError(
                f"column {name!r} has no unit, but the title specifies a range: add --pwm-unit {PWM_UNITS}"
            )
    if full_scale in (None, 100) and not options.pwm_unit and 0 < np.abs(values).max() <= 1:
        raise UserError(f"column {name!r} never exceeds 1, which suggests a fraction: add --pwm-unit 1")
    return values * (100 / (full_scale or 100))


def _parse_speed_unit(text: str) -> _SpeedUnit | None:
    if _has_word(rf"total[ -](?:{_COUNT_PATTERN})", text):
        return _SpeedUnit(1.0, "counts", None, is_total=True)
    for pattern, expansion in _ABBREVIATIONS.items():
        text = re.sub(rf"(?:{pattern})(?![a-z])", f" {expansion} ", text)
    text = text.replace("krpm", "krev/min")
    numerators = [
        *(
            (pattern, scale, "angle")
            for pattern, scale in (_RADIANS_PER_UNIT | {"krev": 1000 * math.tau}).items()
        ),
        *((pattern, scale, "distance") for pattern, scale in _METRES_PER_UNIT.items()),
        (_COUNT_PATTERN, 1.0, "counts"),
    ]
    intervals: dict[str, float | None] = {**_SECONDS_PER_UNIT, _SAMPLE_PATTERN: None}
    for numerator, scale, quantity in numerators:
        for denominator, interval_s in intervals.items():
            # As in rad/s, rad_s, rad per second, rad.s-1 and counts/10ms, but not rad/s2 or 0.1 rad/s.
            match = re.search(
                rf"(?<![a-z])(?:{numerator})(?: ?/ ?| per | p |[ .-])({_NUMBER_PATTERN})? ?(?:{denominator})"
                r"(?![a-z]|\^?-?2[)\]]|\^-?2| ?/)",
                text,
            )
            if match and not _has_scale_factor(text) and (interval_s or not match[1]):
                return _SpeedUnit(scale, quantity, interval_s and interval_s * float(match[1] or 1))
    return None


def _parse_full_scale(text: str, name: str, battery_v: float | None) -> float | None:
    """Return the value that means 100 % duty, or None if `text` states no unit that gives it."""
    if _has_scale_factor(text):
        return None
    if "%" in text or _has_word(r"per ?cent\w*|perc|pct|prozent", text):
        return 100.0
    for pattern, volts in (r"mv|millivolts?", 1e-3), (r"v(?!\d)|volts?|voltage|tens[aã]o|spannung", 1.0):
        if _has_word(pattern, text):
            if battery_v is None:
                raise UserError(f"column {name!r} is a voltage: add --battery, the voltage at full duty")
            return battery_v / volts
    if _has_word(r"‰|per ?mille?|promille", text):
        return 1000.0
    if _has_word(r"[uμm]s", text):  # a pulse width, whose zero and period are unknown
        return None
    if bits := re.search(r"(?<!\d)(\d{1,2})[ -]?bits?", text):
        return float(2 ** int(bits[1]) - 1)
    if bounds := re.search(
        rf"(?<![\d.])(0(?:\.0+)?|-{_NUMBER_PATTERN}) ?(?:-|\.\.+|to|,|:|~| ) ?\+?({_NUMBER_PATTERN})", text
    ):
        lower, upper = float(bounds[1]), float(bounds[2])
        return upper if upper and (not lower or abs(lower + upper) <= 1) else None
    if maximum := re.search(rf"(?:±|\+/?-|/|max\.?|of) ?=? ?({_NUMBER_PATTERN})", text):
        return float(maximum[1]) or None
    if maximum := re.search(r"(?<![\d.-])(255|1023|4095|65535)(?![\d.])", text):
        return float(maximum[1])
    return 1.0 if _has_word(r"frac\w*|ratio|norm\w*|pu", text) else None


def _has_word(pattern: str, text: str) -> bool:
    return re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", text) is not None


def _has_scale_factor(text: str) -> bool:
    """Return whether `text` has a factor such as `x100` or `0.1 rpm`, which could multiply or divide."""
    return (
        re.search(r"(?<![a-z])[x×] ?10|10+ ?[x×](?![a-z])|(?<![\d.])0[.,]0*1 ?[a-z%]|[(\[]10+ ?[a-z]", text)
        is not None
    )


def _has_unknown_unit(text: str) -> bool:
    bracketed = " ".join(re.findall(r"[(\[{]([^)\]}]*)", text))
    words = re.findall(r"[^\W\d]+", bracketed)
    return (
        "/" in text or _has_scale_factor(text) or not all(re.fullmatch(_DESCRIPTIONS, word) for word in words)
    )
