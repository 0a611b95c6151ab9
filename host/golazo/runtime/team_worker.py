"""The entry point of the process that runs the team during `play`."""

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.runtime.gc_control import freeze_heap
from golazo.runtime.message_channel import MessageChannel

# Imported after the signal handlers are installed: these take seconds, or minutes if kernels are compiled.
lazy from golazo.runtime import worker_protocol as protocol
lazy from golazo.runtime.supervisor import create_team_factory
lazy from golazo.runtime.team_executor import InProcessExecutor
lazy from golazo.runtime.team_reload import InProcessReloader
lazy from golazo.runtime.world_packing import pack_world


def serve_team(channel: MessageChannel) -> None:
    """Load the strategy that the first request names, and serve requests until the parent closes."""
    settings, strategy_name, calibration = channel.receive(None)
    try:
        # SIGINT raises nothing here, so even a KeyboardInterrupt comes from the strategy.
        create_team = create_team_factory(settings, strategy_name, calibration)
        create_team(Color.BLUE)  # loads the kernels, which would otherwise time out the first step
        executor = InProcessExecutor(create_team, caught=BaseException)
    except UserError as error:
        channel.send(protocol.LoadReply(str(error)))
        return
    reloader = InProcessReloader([executor])
    with freeze_heap():
        channel.send(protocol.LoadReply(None, reloader.list_sources()))
        while True:
            request = channel.receive(None)
            if isinstance(request, protocol.ReloadRequest):
                channel.send(reloader.reload_teams(request))
            else:
                channel.send(_run_step(executor, request))
                channel.send(_finish_step(executor, request.now))


def _run_step(executor: InProcessExecutor, request: protocol.StepRequest) -> protocol.StepReply:
    if executor.team and request.was_late:
        executor.team.discard_commands()
    elif executor.team and request.sent_commands is not None:
        executor.team.replace_commands(request.sent_commands)
    if request.new_team_color is not None:
        executor.start_team(request.new_team_color)
    commands = executor.step(request.now, protocol.unpack_messages(request.messages), draws=request.draws)
    rows = None if commands is None else list(map(protocol.get_command_row, commands))
    return protocol.StepReply(rows, executor.fault, executor.cpu_time_s)


def _finish_step(executor: InProcessExecutor, now: float) -> protocol.FinishReply:
    records = executor.finish_step(now)
    record_rows = [(time_ns, int(record_type), payload) for time_ns, record_type, payload in records]
    world_values = pack_world(executor.world) if executor.world else None
    learnt_kicks = executor.team.kickers.pop_learnt_kicks() if executor.team else {}
    return protocol.FinishReply(world_values, executor.latency_s, record_rows, learnt_kicks)
