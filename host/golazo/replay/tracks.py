"""Runs the tracker on a log, and exports its estimates as CSV."""

import math
from collections.abc import Iterable, Iterator
from typing import IO

from golazo.league.records import Item
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.settings import Settings
from golazo.model.snapshot import Snapshot
from golazo.perception.detection_filter import DetectionFilter
from golazo.perception.tracker import Tracker
from golazo.replay.csv_rows import format_rows

_CSV_HEADER = b"t,object,id,x,y,z,heading,vx,vy\n"
_CAPTURE_TOLERANCE_S = 0.005  # frames captured within this interval produce one set of rows


def track_objects(items: Iterable[tuple[float, Item]], settings: Settings) -> Iterator[Snapshot]:
    """Yield one snapshot per capture time, after all its cameras' frames and before any later frame."""
    tracker, pending_snapshot, capture_time = Tracker(settings), None, -math.inf
    detection_filter = DetectionFilter(settings.practice)
    for _, item in items:
        if isinstance(item, Geometry):
            tracker.see(item)
        elif isinstance(item, CameraFrame) and (frame := detection_filter.filter_frame(item)):
            tracker.see(frame)
            snapshot = tracker.snapshot()
            if abs(snapshot.time - capture_time) > _CAPTURE_TOLERANCE_S:
                capture_time = snapshot.time
                if pending_snapshot is not None:
                    yield pending_snapshot
            pending_snapshot = snapshot if math.isfinite(snapshot.time) else None
    if pending_snapshot is not None:
        yield pending_snapshot


def write_csv(snapshots: Iterable[Snapshot], file: IO[bytes]) -> int:
    """Write a header and one row per object of each snapshot to `file`. Return the object row count."""
    file.write(_CSV_HEADER)
    row_count = 0
    for snapshot in snapshots:
        file.write(format_rows(snapshot))
        row_count += len(snapshot.robots) + (snapshot.ball is not None)
    return row_count
