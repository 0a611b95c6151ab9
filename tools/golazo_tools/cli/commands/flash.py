"""`golazo flash`."""

import json
from dataclasses import asdict
from itertools import zip_longest
from typing import Annotated
lazy from concurrent.futures import ThreadPoolExecutor

import typer

from golazo.model.errors import UserError
from golazo_tools.cli.options import BoardOption, Json, SettingsFile
lazy from golazo.model.settings.file import load_settings
lazy from golazo_tools.diagnostics.fault_messages import describe_fault
lazy from golazo_tools.flash import install
lazy from golazo_tools.flash.board_file import select_board
lazy from golazo_tools.flash.image import BoardRole
lazy from golazo_tools.simulator.derivation import validate_robot_settings

app = typer.Typer()


@app.command("flash")
def flash_boards(
    ports: Annotated[list[str], typer.Option("--port", help="A board's USB port. Repeat for more boards.")],
    ids: Annotated[
        list[int] | None,
        typer.Option("--id", min=0, max=15, help="One per port, in order. Default: the board's stored id."),
    ] = None,
    base_station: Annotated[bool, typer.Option("--base-station", help="Flash as base station.")] = False,
    team: Annotated[int | None, typer.Option(min=0, max=255, help="Radio team id; initially 0.")] = None,
    channel: Annotated[int | None, typer.Option(min=0, max=125, help="MHz above 2400; initially 76.")] = None,
    radio_power: Annotated[
        int | None,
        typer.Option(min=-18, max=0, help="Transmit power in dBm: -18, -12, -6 or 0; initially -6."),
    ] = None,
    board_name: BoardOption = None,
    settings_file: SettingsFile = None,
    as_json: Json = False,
) -> None:
    """Install, verify and start the firmware. Without --settings, a robot keeps its description."""
    if ids and base_station:
        raise UserError(
            "--id conflicts with --base-station: flash the base station and the robots separately"
        )
    if (ids and not len(ports) == len(ids) == len(set(ids))) or len(set(ports)) < len(ports):
        raise UserError(
            f"--port {ports} and --id {ids or []} do not match: expected distinct ports, each with its own id"
        )
    role = BoardRole.BASE_STATION if base_station else None
    settings = load_settings(settings_file)
    robot = settings.robot
    validate_robot_settings(robot)
    if (
        not (ids or base_station)
        and len({description.board for description in robot.list_descriptions()}) > 1
    ):
        raise UserError("robot.board differs by id: pass --id N for each port")
    requests = [
        install.FlashRequest(
            port,
            role,
            robot_id,
            team,
            channel,
            radio_power,
            board=select_board(board_name, robot.get_description(robot_id), settings_file),
            robot=robot if settings_file else None,
            is_robot_implicit=settings_file is not None and "robot" not in settings.model_fields_set,
        )
        for port, robot_id in zip_longest(ports, ids or ())
    ]
    results, errors = [], []
    with ThreadPoolExecutor(len(requests)) as pool:
        for future in [pool.submit(install.flash_board, request) for request in requests]:
            try:
                results.append(future.result())
            except UserError as error:
                errors.append(str(error))
    if as_json:
        print(json.dumps({"boards": [asdict(result) for result in results], "errors": errors}))
    for result in () if as_json else results:
        board = "base station" if result.id is None else f"robot {result.id}"
        print(
            f"{result.port}: {board} runs, team {result.team}, channel {result.channel}"
            f" ({result.copied} files copied, {result.unchanged} unchanged, all verified)",
            *map(describe_fault, result.faults),
            sep="\n  ",
        )
    if errors:
        raise UserError("; ".join(errors))
