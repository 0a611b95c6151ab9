"""A time series of duties and wheel speeds, and its CSV format."""

from dataclasses import dataclass
from enum import StrEnum
from typing import IO

import numpy as np

from golazo.model.arrays import FloatArray, Table

FORMAT_VERSION = 1
SIGNATURE = "golazo motor log"


class Mount(StrEnum):
    SUSPENDED = "suspended"
    FLOOR = "floor"


@dataclass(frozen=True)
class MotorLog:
    period: float  # s
    duties: Table  # %, one column per motor; zero-order hold between rows
    speeds: Table  # rad/s; NaN where a sample is missing
    mount: Mount | None = None
    battery_v: float | None = None
    notes: tuple[str, ...] = ()  # warnings from capture or import

    @property
    def times(self) -> FloatArray:
        return np.arange(len(self.speeds), dtype=np.float64) * self.period

    @property
    def duration(self) -> float:
        return len(self.speeds) * self.period

    @property
    def motor_count(self) -> int:
        return int(self.speeds.shape[1])

    @property
    def has_translation(self) -> bool:
        """Whether any row has duties of opposite sign. Equal duties only rotate the robot in place."""
        return bool(np.any(self.duties.min(axis=1) * self.duties.max(axis=1) < 0))


def write_log(log: MotorLog, file: IO[bytes]) -> None:
    """Write `log` to `file` as CSV. Rows with missing samples are omitted, leaving gaps in time."""
    motor_numbers = range(1, log.motor_count + 1)
    columns = [
        "time_s",
        *(f"pwm{number}_percent" for number in motor_numbers),
        *(f"speed{number}_rad_s" for number in motor_numbers),
    ]
    title = f"# {SIGNATURE} format={FORMAT_VERSION} mount={log.mount} battery_v={log.battery_v:.2f}"
    rows = np.column_stack([log.times, log.duties, log.speeds])
    complete_rows = rows[~np.isnan(rows).any(axis=1)]
    np.savetxt(
        file, complete_rows, fmt="%.7g", delimiter=",", header=f"{title}\n{','.join(columns)}", comments=""
    )
