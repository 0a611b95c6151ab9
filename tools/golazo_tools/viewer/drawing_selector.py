"""Selects the drawings and agent annotations to display at a playback time, and implements Clear."""

import math
from collections.abc import Hashable

from golazo.draw.drawing import Drawing
from golazo_tools.viewer.drawings.labels import extract_labels
from golazo_tools.viewer.drawings.rows import convert_to_drawing
from golazo_tools.viewer.drawings.store import AgentAnnotations, DrawingStore
from golazo_tools.viewer.playback import PlaybackController


class DrawingSelector:
    """Combines the recorded drawings of `playback.source` with the live ones in `store`."""

    def __init__(self, playback: PlaybackController, store: DrawingStore) -> None:
        self._playback, self._store = playback, store
        self._clear_time = self._previous_time = -math.inf
        self._client_drawings_cache: tuple[Hashable, list[Drawing]] = None, []

    def hide_recorded_drawings(self) -> None:
        """Hide the drawings recorded up to the playback time, until playback returns to that time."""
        self._clear_time = self._previous_time = self._playback.time

    def get_drawings(self) -> list[Drawing]:
        """Return the teams' and other programs' drawings at the playback time."""
        source, time = self._playback.source, self._playback.time
        if time <= self._clear_time and time < self._previous_time:
            self._clear_time = -math.inf
        self._previous_time = time
        team_drawings = [] if time == self._clear_time else source.get_team_drawings(time)
        return team_drawings + self._get_client_drawings()

    def get_annotations(self) -> list[AgentAnnotations]:
        """Return the agent annotations: recorded ones in a replay, live ones otherwise, both for a log."""
        history, time = self._playback.source.history, self._playback.time
        is_hidden = self._playback.is_following_live or (
            history.get_version_at(time) == history.get_version_at(self._clear_time)
        )
        recorded = [] if is_hidden else [history.get_annotations_at(time)]
        return recorded + [self._store.annotations] * self._is_store_visible

    @property
    def _is_store_visible(self) -> bool:
        return self._playback.is_following_live or not self._playback.is_live

    def _get_client_drawings(self) -> list[Drawing]:
        """Return other programs' drawings. They are cached, because they may be large and rarely change."""
        playback, history = self._playback, self._playback.source.history
        recorded_version = None if playback.is_following_live else history.get_version_at(playback.time)
        cache_key = (
            recorded_version,
            self._clear_time,
            self._store.version if self._is_store_visible else None,
        )
        if cache_key != self._client_drawings_cache[0]:
            recorded_sets = (
                {} if recorded_version is None else history.get_sets_at(playback.time, self._clear_time)
            )
            live_sets = self._store.front_buffers if self._is_store_visible else {}
            drawings = (convert_to_drawing(sets) for sets in (recorded_sets, live_sets) if sets)
            self._client_drawings_cache = (
                cache_key,
                [part for drawing in drawings for part in extract_labels(drawing)],
            )
        return self._client_drawings_cache[1]
