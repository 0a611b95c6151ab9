"""The `golazo board` command."""

import logging
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
from golazo_tools.cli import live
from golazo_tools.cli.options import BoardOption, Seed, SettingsFile
from golazo_tools.testbench.fakes.costs import DEFAULT_CYCLES_PER_INSTRUCTION

app = typer.Typer()

StreamAddress = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Destination of this UDP stream, for `play`.")
]

_ROBOT_SPACING_M = 0.5

_log = logging.getLogger(__name__)


@app.command("board")
def run_boards(
    link: Annotated[Path, typer.Option(metavar="PATH", help="Path of the serial port to create.")],
    robots: Annotated[
        int,
        typer.Option(min=0, max=16, help="Robot count: PATH is then a base station, and PATH-N is robot N."),
    ] = 0,
    id: Annotated[int, typer.Option(min=0, max=15, help="Robot id, without --robots.")] = 0,
    blank: Annotated[
        bool, typer.Option("--blank", help="Install no firmware, to test `golazo flash`.")
    ] = False,
    suspended: Annotated[bool, typer.Option("--suspended", help="Lift the wheels off the ground.")] = False,
    ball: Annotated[bool, typer.Option("--ball", help="Put the ball on the first robot's dribbler.")] = False,
    random_motors: Annotated[
        int | None,
        typer.Option(metavar="SEED", min=0, help="Randomize the motors, but not the stored gains."),
    ] = None,
    loss: Annotated[float, typer.Option(min=0, max=1, help="Probability of radio packet loss.")] = 0.0,
    cycles_per_instruction: Annotated[
        float, typer.Option(help="Processor cycles per instruction, 0.5 to 3.5; higher is slower.")
    ] = DEFAULT_CYCLES_PER_INSTRUCTION,
    image: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Emulate this NUCLEO_F767ZI image of MicroPython (.hex or .dfu)."),
    ] = None,
    udp: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Serve the board here, for `--robots udp://HOST:PORT`."),
    ] = None,
    vision: StreamAddress = None,
    referee: StreamAddress = None,
    board_name: BoardOption = None,
    settings_file: SettingsFile = None,
    seed: Seed = 0,
) -> None:
    """Run one virtual robot, or a base station with several, behind a serial port until Ctrl-C."""
    from golazo.league.network.sockets import parse_address
    from golazo.model.geometry import Vec
    from golazo.model.rules import BALL_RADIUS_M
    from golazo.model.settings.file import load_settings
    from golazo_tools.arena.board_publisher import BoardPublisher
    from golazo_tools.arena.robot_build import apply_robot_settings
    from golazo_tools.flash.board_file import select_board
    from golazo_tools.flash.boards import NUCLEO
    from golazo_tools.simulator.spec import REFERENCE_ROBOT, random_robot
    from golazo_tools.testbench.bench import Bench
    from golazo_tools.testbench.stand_observer import StandObserver
    from golazo_tools.testbench.udp_bridge import UdpBridge

    if (vision is None) != (referee is None):
        raise UserError("only one of --vision and --referee is set: expected both or neither")
    settings = load_settings(settings_file)
    board = select_board(board_name, settings.robot, settings_file) or NUCLEO
    team_spec = apply_robot_settings(REFERENCE_ROBOT, settings)
    with ExitStack() as stack:
        should_stop = stack.enter_context(live.watch_for_termination())
        bench = stack.enter_context(
            Bench(
                board=board, image=image, seed=seed, loss=loss, cycles_per_instruction=cycles_per_instruction
            )
        )
        if robots:
            bench.add_base_station(flashed=not blank, link=link)
        for index, robot_id in enumerate(range(robots) or [id]):
            spec = team_spec.select_robot(robot_id)
            bench.add_robot(
                robot_id,
                Vec(-_ROBOT_SPACING_M * (index // 4), -_ROBOT_SPACING_M * (index % 4)),
                spec=spec if random_motors is None else random_robot(random_motors + index, spec),
                board=select_board(board_name, settings.robot.get_description(robot_id), settings_file),
                suspended=suspended,
                flashed=not blank,
                link=link.with_name(f"{link.name}-{robot_id}") if robots else link,
            )
        if ball:
            bench.simulator.place_ball(Vec(team_spec.center_to_dribbler + BALL_RADIUS_M, 0.0))
        bench.wait(0.05)
        address = str(link)
        if udp:
            bridge = stack.enter_context(closing(UdpBridge(str(link), parse_address(udp, "--udp"))))
            address = bridge.url
        publisher = None
        if vision and referee:
            if not ball:
                bench.simulator.place_ball(Vec(1.0, 0.0))
            addresses = parse_address(vision, "--vision"), parse_address(referee, "--referee")
            publisher = stack.enter_context(closing(BoardPublisher(bench.simulator, *addresses)))
        description = f"a base station with robots 0 to {robots - 1}" if robots else f"robot {id}"
        print(f"ready: {'a blank board' if blank else description} on {address}", flush=True)
        stand_observer = StandObserver(bench.robots if suspended else {})

        def publish_outputs() -> None:
            for line in stand_observer.describe_changes():
                _log.info("%s", line)
            if publisher:
                publisher.publish_messages()

        bench.run_in_real_time(should_stop, publish_outputs)
        if publisher:
            print(
                f"blue {publisher.referee.message.blue.score}:{publisher.referee.message.yellow.score} yellow"
            )
