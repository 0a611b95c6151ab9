"""Accumulates the environment and game state, whose values the servers send only when they change."""

import math
import re

from golazo_tools.viewer import field_lines
from golazo_tools.viewer.view_model import DisplayPhase, FieldGeometry, Scoreboard, TeamScore, TimelineEvent

FOUL_NAMES = (
    *("crowding", "touching", "illegal defence", "illegal attack", "incapable", "illegal kick-off"),
    *("charging", "self collision", "ball holding", "double touch", "hand"),
)
_FOUL_DEBOUNCE_S = 1.0
_MAX_KEYS = 256
_MAX_ATOM_LENGTH = 64  # characters; a team name is stored with every scene
_MAX_MAGNITUDE = 1e5
_FIELD_MARGINS_M = (2.0, 4.5)  # SimSpark, and RSMP, whose robots wait far outside the lines
_SIDE_PATTERN = re.compile(r"_(left|right)$", re.IGNORECASE)


class MonitorGameState:
    def __init__(self) -> None:
        self.is_rsmp = False
        self._values: dict[str, list[str]] = {}
        self._foul_counts = [0, 0]
        self._last_foul_times: dict[tuple[int, ...], float] = {}

    def apply_entries(self, entries: list[tuple[str, list[str]]], time: float) -> list[TimelineEvent]:
        """Apply the state `entries` of one message at `time`, in seconds. Return the resulting events."""
        had_state, mode, scores = "play_mode" in self._values, self.play_mode, self._get_scores()
        for side in ("left", "right"):
            self._values.pop(f"pass_mode_score_wait_{side}", None)
        events = []
        for key, atoms in entries:
            if key == "foul":
                events += self._register_foul(atoms, time)
            elif key in self._values or len(self._values) < _MAX_KEYS:
                self._values[key] = [atom[:_MAX_ATOM_LENGTH] for atom in atoms[:_MAX_KEYS]]
        for team, (old_score, new_score) in enumerate(zip(scores, self._get_scores(), strict=True)):
            if had_state and new_score > old_score:
                events.append(TimelineEvent(time, "goal", team, f"Goal for {self.get_team_name(team)}"))
        if self.play_mode != mode and self.phase == "restart":
            events.append(
                TimelineEvent(
                    time, "restart", parse_team_side(self.play_mode), format_play_mode(self.play_mode)
                )
            )
        return events

    def get_number(self, key: str, default: float = 0.0) -> float:
        """Return the number stored under `key`, or `default` if it is missing, malformed or out of range."""
        try:
            value = float(self._values[key][0])
        except LookupError, ValueError:
            return default
        return value if abs(value) < _MAX_MAGNITUDE else default

    def get_team_name(self, team: int) -> str:
        side = ("left", "right")[team]
        name = " ".join(self._values.get(f"team_{side}", ()))
        return side.title() if name in ("", f"<{side.upper()}>") else name

    @property
    def play_modes(self) -> list[str]:
        return self._values.get("play_modes", [])

    @property
    def play_mode(self) -> str:
        index = int(self.get_number("play_mode"))
        return self.play_modes[index] if 0 <= index < len(self.play_modes) else ""

    @property
    def phase(self) -> DisplayPhase:
        if self.play_mode in ("", "BeforeKickOff", "GameOver"):
            return "halt"
        if self.play_mode in ("Goal_Left", "Goal_Right"):
            return "stop"
        return "play" if self.play_mode == "PlayOn" or self.play_mode.startswith("pass_") else "restart"

    def build_scoreboard(self) -> Scoreboard:
        left, right = (
            TeamScore(self.get_team_name(team), score, self._foul_counts[team])
            for team, score in enumerate(self._get_scores())
        )
        command = format_play_mode(self.play_mode)
        for team, side in enumerate(("left", "right")):
            if (wait_s := self.get_number(f"pass_mode_score_wait_{side}")) > 0:
                command += f" · {self.get_team_name(team)} may score in {math.ceil(wait_s)} s"
        keep_out_radius = self._get_circle_radii()[1] if self.phase == "restart" else 0.0
        if self.play_mode.startswith("pass_"):
            keep_out_radius = self.get_number("PassModeMinOppBallDist", 1.0)
        stage = "Second half" if self.get_number("half") == 2 else "First half"
        clock = int(self.get_number("time"))
        return Scoreboard(
            (left, right), clock, stage, command, self.phase, parse_team_side(self.play_mode), keep_out_radius
        )

    def build_field_geometry(self) -> FieldGeometry:
        length, width = max(self.get_number("FieldLength", 30), 1), max(self.get_number("FieldWidth", 20), 1)
        line_width = self.get_number("BorderSize") or 0.04
        lines = field_lines.build_boundary_lines(length, width, self._get_circle_radii()[0])
        goal_area = (
            self.get_number("GoalieAreaLength", 1.8),
            self.get_number("GoalieAreaWidth", min(6, width / 2)),
        )
        lines += field_lines.build_goal_areas(length, *goal_area)
        if depth := self.get_number("PenaltyAreaLength"):
            lines += field_lines.build_goal_areas(length, depth, self.get_number("PenaltyAreaWidth"))
        if distance := self.get_number("PenaltySpotDistance"):
            lines += field_lines.build_penalty_marks(length / 2 - distance, line_width)
        if radius := self.get_number("CornerAreaRadius") or self.get_number("CorderAreaRadius"):
            for quadrant, (x, y) in enumerate(((-1, -1), (1, -1), (1, 1), (-1, 1))):
                corner = x * length / 2, y * width / 2
                lines.append(
                    field_lines.build_arc(
                        corner, radius, quadrant * math.pi / 2, math.pi / 2, segment_count=8
                    )
                )
        goal = (
            self.get_number("GoalDepth", 0.6),
            self.get_number("GoalWidth", 2.1),
            self.get_number("GoalHeight", 0.8),
        )
        ball_radius = self.get_number("BallRadius", 0.042)
        return FieldGeometry(
            *(length, width, (_FIELD_MARGINS_M[self.is_rsmp],) * 2, None if self.is_rsmp else goal),
            *(lines, line_width, ball_radius),
            robot_radius=0.35 if self.is_rsmp else 0.2,
            is_humanoid=True,
        )

    def _get_circle_radii(self) -> tuple[float, float]:
        """Return the centre circle radius and free-kick distance in metres. Each defaults to the other."""
        circle, free_kick = self.get_number("CenterCircleRadius"), self.get_number("FreeKickDistance")
        return circle or free_kick or 2.0, free_kick or circle

    def _get_scores(self) -> tuple[int, int]:
        return int(self.get_number("score_left")), int(self.get_number("score_right"))

    def _register_foul(self, atoms: list[str], time: float) -> list[TimelineEvent]:
        """Count the foul in `atoms`, and return its event. Return no event if it is malformed or a repeat."""
        if len(atoms) < 3 or not all(atom.isdecimal() and len(atom) < 4 for atom in atoms[-3:]):
            return []
        kind, side, number = foul = tuple(map(int, atoms[-3:]))  # SimSpark prepends an index
        self._last_foul_times = {
            key: foul_time
            for key, foul_time in self._last_foul_times.items()
            if time - foul_time < _FOUL_DEBOUNCE_S
        }
        if side not in (1, 2) or foul in self._last_foul_times or len(self._last_foul_times) >= _MAX_KEYS:
            return []
        self._last_foul_times[foul] = time
        self._foul_counts[side - 1] += 1
        name = FOUL_NAMES[kind] if kind < len(FOUL_NAMES) else "foul"
        return [
            TimelineEvent(
                time, "foul", side - 1, f"{name.capitalize()} by {self.get_team_name(side - 1)} {number}"
            )
        ]


def format_play_mode(mode: str) -> str:
    """Return `mode` as display text: "KickOff_Left" becomes "Kick off left"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", mode).capitalize()


def parse_team_side(mode: str) -> int | None:
    """Return 0 if `mode` ends in "_left", 1 if it ends in "_right", and otherwise None. Case is ignored."""
    side = _SIDE_PATTERN.search(mode)
    return None if side is None else int(side[1].lower() == "right")
