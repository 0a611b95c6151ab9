"""Messages that name a problem and its remedy, shared by `play` and `doctor`."""

from collections.abc import Iterator, Mapping

from golazo.league.network.receivers import StreamReceiver
from golazo.league.network.sockets import is_multicast
from golazo.model.color import Color
from golazo.model.commands import RobotFeedback
from golazo.model.referee import RefereeMessage
from golazo.runtime.team_color import find_team_color

_FEEDBACK_TIMEOUT_S = 1.0  # about 50 feedback periods
_SIMULATOR_VISION_PORT = 10020
DUPLICATE_SENDER_REMEDY = "a simulator or another field sends to this network, so find it and stop it"
NO_REPLY_MESSAGE = "does not answer: check its power, id and channel"


def format_missing_stream_message(stream: StreamReceiver) -> str:
    address = stream.listener.address
    if stream.malformed_count > stream.packet_count:
        remedy = f"the packets there have another format, so check --{stream.name}"
    elif stream.packet_count:
        remedy = "it has stopped, so check the cable and its sender"
    elif not is_multicast(address):
        remedy = f"start its sender, or correct --{stream.name}"
    elif stream.name == "vision" and address.port != _SIMULATOR_VISION_PORT:
        remedy = f"check cable, firewall and --interface (simulators send to port {_SIMULATOR_VISION_PORT})"
    else:
        remedy = "check cable, firewall and --interface, and that no router lies between"
    return f"no {stream.name} on {address}: {remedy}"


def format_no_robots_message(color: Color) -> str:
    return f"the cameras see no {color.label} robot: check the colour of the covers"


def find_name_problem(name: str, color: Color | None, referee: RefereeMessage) -> str | None:
    """Return a message if `referee` contradicts `name` or `color`, the value of --team, if given."""
    assigned_color = find_team_color(name, referee)
    if color is None and assigned_color is None:
        teams = f"{referee.blue.name!r} (blue) and {referee.yellow.name!r} (yellow)"
        return f"the referee has {teams}, and we are {name!r}: correct `name` in the settings, or give --team"
    if color is not None and assigned_color is color.opponent:
        return f"the referee has {name!r} as {color.opponent.label}, but we play {color.label}: omit --team"
    return None


def find_robot_problems(
    feedback: Mapping[int, RobotFeedback], visible_ids: list[int], now: float
) -> Iterator[str]:
    """Yield robots' faults and timeouts. A timeout counts only if the link has delivered readings."""
    for robot_id in sorted(visible_ids):
        latest = feedback.get(robot_id)
        if latest is None or now - latest.received > _FEEDBACK_TIMEOUT_S:
            if any(robot.readings for robot in feedback.values()):
                yield f"robot {robot_id} {NO_REPLY_MESSAGE}"
        elif latest.faults:
            yield f"robot {robot_id} reports {', '.join(latest.faults)}"
