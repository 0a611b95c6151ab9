"""The status line, problem list and final report of `play`."""

from collections import Counter
from collections.abc import Iterator

from golazo.runtime import diagnostic_messages
from golazo.runtime.control_loop import ControlLoop
from golazo.runtime.team_process import TeamProcess


def format_status_line(loop: ControlLoop, team_process: TeamProcess, now: float) -> str:
    supervisor, receivers = loop.supervisor, loop.receivers
    world = supervisor.world
    parts = [supervisor.color.label if supervisor.color is not None else "no colour"]
    if world:
        game = world.game
        # During an overdue step, the world's phase is stale.
        state = supervisor.referee.command if team_process.is_overdue and supervisor.referee else game.phase
        parts[0] += f" {game.our_score}:{game.their_score} {state.name.lower()}"
        voltages = [
            robot.readings["battery_v"] for robot in loop.feedback.values() if "battery_v" in robot.readings
        ]
        parts.append(f"{len(world.ours)} robots" + (f" ≥{min(voltages):.1f} V" if voltages else ""))
    for stream in receivers.vision, receivers.referee:
        route = "" if stream.is_silent(now) else f" {'+'.join(stream.list_active_interfaces(now))}"
        parts.append(f"{stream.name} {stream.compute_packet_rate(now):.0f}/s{route}")
    if world:
        parts.append(f"latency {team_process.latency_s * 1000:.0f} ms")
    if malformed_count := sum(stream.malformed_count for stream in receivers.streams):
        parts.append(f"{malformed_count} malformed")
    if step_time_s := team_process.get_recent_step_time():
        # A terminal truncates the line, so during a fault the step time precedes the routine figures.
        parts.insert(0 if supervisor.recent_fault else len(parts), f"frame {step_time_s * 1000:.1f} ms")
    if supervisor.recent_fault:
        parts.insert(0, str(supervisor.recent_fault))
    return " | ".join(parts)


def find_problems(loop: ControlLoop, now: float, *, needs_referee: bool = True) -> Iterator[str]:
    """Yield each current problem with its remedy. The text is constant while the problem lasts."""
    supervisor, receivers = loop.supervisor, loop.receivers
    world = supervisor.world
    if supervisor.recent_fault:
        yield f"{supervisor.recent_fault}. The robots are stopped until a step succeeds"
    for stream in receivers.streams:
        if stream.is_silent(now) and (needs_referee or stream is not receivers.referee):
            yield f"{diagnostic_messages.format_missing_stream_message(stream)}. Without it the robots stop"
    sender_counts = Counter(camera for _, camera in loop.scheduler.cameras)
    if sender_counts and max(sender_counts.values()) > 1:
        yield f"a camera has two senders, of which one is used: {diagnostic_messages.DUPLICATE_SENDER_REMEDY}"
    if not receivers.vision.is_silent(now) and supervisor.color is not None:
        if supervisor.geometry is None:
            yield "no geometry yet: the robots stand still until vision sends it, usually within 3 s"
        elif world and not world.ours:
            yield diagnostic_messages.format_no_robots_message(supervisor.color)
    fixed_color, referee = (
        None if supervisor.selects_color_by_name else supervisor.color,
        supervisor.foreign_referee if supervisor.is_name_missing else supervisor.referee,
    )
    if referee and (
        name_problem := diagnostic_messages.find_name_problem(supervisor.name, fixed_color, referee)
    ):
        yield name_problem
    if loop.controller_requests and loop.controller_requests.client.problem:
        yield loop.controller_requests.client.problem
    if loop.link.problem:
        yield loop.link.problem
    elif world:
        yield from diagnostic_messages.find_robot_problems(loop.feedback, list(world.ours), now)


def build_final_report(loop: ControlLoop, team_process: TeamProcess) -> dict[str, object]:
    supervisor, streams = loop.supervisor, loop.receivers.streams
    return {
        "team": None if supervisor.color is None else supervisor.color.label,
        "frames": team_process.step_times.count,
        "frame_ms": team_process.step_times.summarize_ms(),
        "frame_cpu_ms": supervisor.frame_times.summarize_ms(),
        "delay_ms": loop.delays.summarize_ms(),
        "delay_cpu_ms": loop.cpu_delays.summarize_ms(),
        "faults": supervisor.fault_count,
        "timeouts": team_process.timeout_count,
        "packets": {stream.name: stream.packet_count for stream in streams},
        "garbled": sum(stream.malformed_count for stream in streams),
    }
