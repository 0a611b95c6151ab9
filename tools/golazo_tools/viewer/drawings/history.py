"""Stores every version of every drawing set in the timeline, so that any time can be shown in any order."""

import math
import pickle
from collections.abc import Sequence

from golazo_tools.viewer.drawings.store import MAX_SETS, AgentAnnotations, DrawingStore
from golazo_tools.viewer.timeline_store import TimelineChannel, TimelineStore

_MAX_CHANNELS = 4 * MAX_SETS  # the store evicts empty sets, so the history may accumulate more names


class DrawingHistory:
    def __init__(self, store: DrawingStore, timeline: TimelineStore) -> None:
        self.store = store
        self._timeline = timeline
        self._set_channels: dict[bytes, TimelineChannel] = {}
        self._visible_sets: set[bytes] = set()
        self._annotation_channel = timeline.get_channel("annotations")  # one entry per commit
        self._committed_version = store.version

    def receive_datagrams(self, time: float, datagrams: Sequence[bytes]) -> None:
        self.store.receive_datagrams(datagrams)
        self.commit_changes(time)

    def commit_changes(self, time: float) -> None:
        """Record the store's front buffers and annotations as valid from `time`, in seconds, if changed."""
        store = self.store
        if store.version == self._committed_version:
            return
        for name in store.changed_sets | (self._visible_sets - store.front_buffers.keys()):
            rows = store.front_buffers.get(name, b"")
            self._get_set_channel(name).append(time, rows)
            (self._visible_sets.add if rows else self._visible_sets.discard)(name)
        store.changed_sets.clear()
        self._annotation_channel.append(time, pickle.dumps(store.annotations))
        self._committed_version = store.version

    def get_version_at(self, time: float) -> int | None:
        return self._annotation_channel.find_index(time)

    def get_sets_at(self, time: float, clear_time: float = -math.inf) -> dict[bytes, bytes]:
        """Return the rows of each set at `time` by name, except those last drawn up to `clear_time`."""
        sets = {}
        for name, channel in self._set_channels.items():
            if clear_time > -math.inf and not channel.find_range(clear_time, time):
                continue
            # A set last drawn before the start of the timeline is still in the store.
            rows = channel.read_payload_at(time) if channel else self.store.front_buffers.get(name)
            if rows is not None:
                sets[name] = rows
        return sets

    def get_annotations_at(self, time: float) -> AgentAnnotations:
        payload = self._annotation_channel.read_payload_at(time)
        return pickle.loads(payload) if payload else AgentAnnotations()

    def _get_set_channel(self, name: bytes) -> TimelineChannel:
        if name not in self._set_channels:
            if len(self._set_channels) >= _MAX_CHANNELS:
                for empty_name in self._set_channels.keys() - self._visible_sets:
                    del self._set_channels[empty_name]
                    self._timeline.remove_channel(empty_name)
            self._set_channels[name] = self._timeline.get_channel(name)
        return self._set_channels[name]
