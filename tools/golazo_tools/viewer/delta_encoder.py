"""Encodes the messages for one page, each with only the sections that changed since the previous one.

A message is the length of a JSON object, that object, and then the float32 arrays whose names and lengths its
"arrays" key lists.
"""

import struct
import time
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from golazo.draw.drawing import SET, SHAPE_COLUMNS
from golazo.draw.roboviz import decode_agent
from golazo_tools.viewer.controls import SelectPanel
from golazo_tools.viewer.playback import LEAD_IN_S
from golazo_tools.viewer.session import ViewerSession

_AGENT_ANNOTATION_SET = "agent_annotations"  # lets the filter select annotations, which have no set
_PANEL_PERIOD_S = 0.2  # update period of the tables and lists, which need no animation
_MIN_PLOT_DURATION_S = 1.0  # at the start of the timeline, where the time axis is shortened
_WHITE_RGB = 0xFFFFFF

type ArraySections = dict[str, NDArray[np.float32]]


class DeltaEncoder:
    def __init__(self, session: ViewerSession, is_authorized: bool = True) -> None:
        self._session, self.is_authorized = session, is_authorized
        self._panel_selection = SelectPanel(type="select_panel", panel="")
        self._last_error = (0, "")
        self._sent_sections: dict[str, bytes] = {}
        self._scene_key: Hashable = None
        self._panel_deadline = 0.0

    def select_panel(self, panel_selection: SelectPanel) -> None:
        self._panel_selection, self._panel_deadline = panel_selection, 0.0

    def report_error(self, message: str) -> None:
        """Send the error `message` of a rejected control to the page with the next message."""
        self._last_error, self._panel_deadline = (self._last_error[0] + 1, message), 0.0

    def encode_next_message(self) -> bytes | None:
        """Return a binary message with the changed sections, or None if no section changed."""
        session, playback = self._session, self._session.playback
        scene_key = (
            playback,
            playback.time,
            playback.is_following_live and playback.source.timeline.version,
            session.store.version,
        )
        sections: dict[str, Any] = {"playback": self._build_playback_section()}
        sections["strategies"] = [
            name.encode(errors="replace").decode() for name in session.scene_options.strategies
        ]
        sections["team"] = session.active_feed.team_status
        arrays: ArraySections = {}
        if scene_key != self._scene_key or (session.log and session.log.is_loading):
            self._scene_key = scene_key
            self._add_scene(sections, arrays)
            self._add_drawings(sections, arrays)
        if time.monotonic() >= self._panel_deadline:
            sections |= self._build_panel_sections()
            self._panel_deadline = time.monotonic() + _PANEL_PERIOD_S
        json_sections = self._select_changed_sections(
            {key: to_json(value, inf_nan_mode="null") for key, value in sections.items()}
        )
        binary_sections = self._select_changed_sections(
            {key: array.tobytes() for key, array in arrays.items()}
        )
        if not json_sections and not binary_sections:
            return None
        json_sections["arrays"] = to_json([(key, len(blob) // 4) for key, blob in binary_sections.items()])
        header = b"{%s}" % b",".join(b'"%s":%s' % (key.encode(), text) for key, text in json_sections.items())
        header += b" " * (-len(header) % 4)
        return b"".join((struct.pack("<I", len(header)), header, *binary_sections.values()))

    def _select_changed_sections(self, sections: dict[str, bytes]) -> dict[str, bytes]:
        """Return the entries of `sections` that differ from those last sent, and record them as sent."""
        changed = {key: value for key, value in sections.items() if self._sent_sections.get(key) != value}
        self._sent_sections |= changed
        return changed

    def _build_playback_section(self) -> dict[str, Any]:
        session, playback = self._session, self._session.playback
        return {
            "name": playback.source.name,
            "status": playback.source.status,
            "time": playback.time,
            "start": playback.source.timeline.start,
            "end": playback.source.timeline.end,
            "isPlaying": playback.is_playing,
            "speed": playback.speed,
            "skipStoppages": playback.skip_stoppages,
            "isLive": playback.is_live,
            "isFollowingLive": playback.is_following_live,
            "isLoading": bool(session.log and session.log.is_loading),
            "canControlTeam": session.feed.controls_team and self.is_authorized,
            "canRewind": session.can_rewind,
            "canControlSimulation": session.can_control_simulation,
            "canUseMoments": session.can_use_moments,
            "continuationOrigin": session.continuation and session.continuation.origin,
        }

    def _add_scene(self, sections: dict[str, Any], arrays: ArraySections) -> None:
        scene = self._session.playback.source.get_scene(self._session.playback.time)
        sections |= {
            "field": scene.field,
            "scoreboard": scene.scoreboard,
            "layers": scene.layers,
            "dribbling": scene.dribbling,
            "headPoses": scene.head_poses,
        }
        arrays["meshProxies"] = np.empty(0, np.float32) if scene.mesh_proxies is None else scene.mesh_proxies

    def _add_drawings(self, sections: dict[str, Any], arrays: ArraySections) -> None:
        set_names: list[str] = []
        shapes, labels = [np.empty((0, SHAPE_COLUMNS), np.float32)], []
        drawings = self._session.get_drawings()
        for drawing in drawings:
            shapes.append(drawing.shapes.copy())
            shapes[-1][:, SET] += len(set_names)
            labels += [
                (drawing.team, robot_id, text, _WHITE_RGB, len(set_names) + set_index)
                for set_index, robot_id, text in drawing.labels
            ]
            set_names += drawing.set_names
        selection, label_texts = None, defaultdict[tuple[int, int], list[str]](list)
        for team, robot_id, text, *_ in labels:
            label_texts[team, robot_id].append(text)
        set_label_count = len(labels)
        for annotations in self._session.get_annotations():
            for agent, (rgb, encoded_text) in annotations.labels.items():
                robot_key, text = decode_agent(agent), encoded_text.decode(errors="replace")
                # `RemoteViewer` repeats its labels as agent annotations, for RoboViz.
                if not any(text.startswith(label_text) for label_text in label_texts[robot_key]):
                    labels.append((*robot_key, text, rgb, len(set_names)))
            if annotations.selected_agent is not None:
                selection = (*decode_agent(annotations.selected_agent), annotations.selection_count)
        set_names += [_AGENT_ANNOTATION_SET] * (len(labels) > set_label_count)
        sections["clearCount"] = self._session.clear_count
        texts = [text for drawing in drawings for text in drawing.texts]
        sections |= {"sets": set_names, "texts": texts, "labels": labels, "selection": selection}
        arrays["shapes"] = np.concatenate(shapes)
        arrays["vertices"] = np.concatenate(
            [np.empty((0, 3), np.float32), *(drawing.vertices for drawing in drawings)]
        )

    def _build_panel_sections(self) -> dict[str, Any]:
        session, source, timestamp = self._session, self._session.playback.source, self._session.playback.time
        sections: dict[str, Any] = {
            "events": [
                (*event, LEAD_IN_S[event.kind])
                for event in source.events
                if event.time >= source.timeline.start
            ],
            "problems": list((session.problems + source.problems).items()),
            "availableCommands": session.active_feed.get_available_commands()
            if session.can_control_simulation
            else [],
            "controlError": self._last_error,
            "simulationError": session.active_feed.last_error,
        }
        match self._panel_selection.panel:
            case "match":
                sections["statistics"] = source.get_statistics(timestamp)._asdict()
            case "robots":
                sections["robots"] = source.get_robot_table(timestamp)._asdict()
            case "plots":
                sections["seriesNames"] = source.get_series_names(timestamp)
                selection = self._panel_selection
                end_time = timestamp if selection.plot_end_time is None else selection.plot_end_time
                start_time = end_time - selection.plot_duration_s
                sections["plots"] = {
                    "startTime": max(start_time, min(source.timeline.start, end_time - _MIN_PLOT_DURATION_S)),
                    "endTime": end_time,
                    "series": [
                        (name, source.get_series(name, start_time, end_time))
                        for name in selection.series_names
                    ],
                }
            case "source":
                sections["logCatalog"] = {
                    "live": session.feed.source.name,
                    "logs": list(session.log_catalog.list_logs()),
                }
        return sections
