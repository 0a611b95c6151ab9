"""Reads a team's board file. The file imports its chip's modules, so it is parsed and never executed."""

import ast
import difflib
from dataclasses import replace
from pathlib import Path
from typing import Any

from golazo.model.errors import UserError
from golazo.model.settings.robot import RobotDescription
from golazo_tools.flash import board_classes
from golazo_tools.flash.boards import PORTABLE_BOOT_MODULE, SUPPORTED_BOARDS, BoardDefinition, SupportedBoard
from golazo_tools.flash.pin_rules import has_same_structure

_TEAM_MODULE = "golazo_firmware.boards.team_board"
_SUPPORTED_NAMES = ", ".join(SUPPORTED_BOARDS)


def select_board(
    option: str | None, robot: RobotDescription, settings_file: Path | None
) -> BoardDefinition | None:
    """Return the board that `--board` names, or else the one that `robot` names, or else None.

    A path in `robot` is relative to the directory of `settings_file`.
    """
    if option is not None:
        return load_board(option)
    if settings_file is None or "board" not in robot.model_fields_set:
        return None
    if robot.board in SUPPORTED_BOARDS:
        return load_board(robot.board)
    try:
        return load_board(settings_file.parent / Path(robot.board).expanduser())
    except UserError as error:
        raise UserError(f"{settings_file}: robot.board: {error}") from error


def load_board(board: str | Path | BoardDefinition) -> BoardDefinition:
    """Return the definition of `board`: a supported board's name, or the path of a board file.

    Raises:
        UserError: If the file is missing or invalid.
    """
    if isinstance(board, BoardDefinition):
        return board
    if isinstance(board, str) and board in SUPPORTED_BOARDS:
        return SUPPORTED_BOARDS[board].definition
    path = Path(board).expanduser()
    try:
        source = path.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else "not UTF-8 text"
        raise UserError(
            f"cannot read the board {str(board)!r} ({reason}): expected {_SUPPORTED_NAMES}, or a board file"
        ) from error
    try:
        return _parse_board_file(path.name, source)
    except SyntaxError as error:
        raise UserError(f"{path}: syntax error on line {error.lineno} ({error.msg}): correct it") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _parse_board_file(name: str, source: str) -> BoardDefinition:
    tree = ast.parse(source)
    assignments = _find_assignments(tree)
    classes = {role: (_TEAM_MODULE, name) for role, name in board_classes.validate_classes(tree).items()}
    sources = {_TEAM_MODULE: source} if classes else {}
    if "BASE" in assignments:
        base_name = _evaluate_literal("BASE", assignments.pop("BASE"), "teensy41")
        if base_name not in SUPPORTED_BOARDS:
            raise UserError(f"BASE = {base_name!r} is unknown: expected one of {_SUPPORTED_NAMES}")
        base = SUPPORTED_BOARDS[base_name]
        machine = base.definition.machine
        if "MACHINE" in assignments:
            machine = _read_machine(assignments.pop("MACHINE"))
        pins = _read_pins(base, assignments, tree)
        sources[base.pins_module] = "".join(f"{key} = {value!r}\n" for key, value in pins.items())
        return replace(
            base.definition,
            name=name,
            machine=machine,
            classes={**base.definition.classes, **classes},
            pins=pins,
            sources=sources,
        )
    if "MACHINE" not in assignments or not classes:
        raise UserError(
            f"no board is defined: set BASE to one of {_SUPPORTED_NAMES}, or for another chip set MACHINE and"
            " define the class Robot or BaseStation"
        )
    return BoardDefinition(
        name=name,
        base=None,
        machine=_read_machine(assignments["MACHINE"]),
        install_instructions="install MicroPython 1.29 from https://micropython.org/download/",
        boot_module=PORTABLE_BOOT_MODULE,
        classes=classes,
        pins={},
        sources=sources,
    )


def _find_assignments(tree: ast.Module) -> dict[str, ast.expr]:
    """Return the value of each public module-level variable, by name."""
    assignments = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if isinstance(target, ast.Name):
                    assignments[target.id] = statement.value
        for node in ast.walk(statement):  # a pin that is set in any other way would be ignored
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                name = node.id if isinstance(node, ast.Name) else node.attr
                is_pin = any(name in board.definition.pins for board in SUPPORTED_BOARDS.values())
                if is_pin and assignments.get(name) is not getattr(statement, "value", statement):
                    raise UserError(
                        f"{name} on line {node.lineno} has no effect: write `{name} = ...` at the top level"
                    )
    return {name: value for name, value in assignments.items() if not name.startswith("_")}


def _read_machine(node: ast.expr) -> str:
    machine: str = _evaluate_literal("MACHINE", node, "STM32H743")
    if not machine.strip():
        raise UserError("MACHINE is empty: expected a part of the board's sys.implementation._machine")
    return machine


def _read_pins(base: SupportedBoard, assignments: dict[str, ast.expr], tree: ast.Module) -> dict[str, Any]:
    pins = dict(base.definition.pins)
    used_names = {
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    for name, node in assignments.items():
        if name in pins:
            pins[name] = _evaluate_literal(name, node, pins[name])
        elif name not in used_names:
            candidates = difflib.get_close_matches(name.upper(), pins, n=1) or pins
            raise UserError(
                f"{name} is not in the pin map of {base.definition.name}: expected {', '.join(candidates)}"
            )
    base.validate_pins(pins)
    return pins


def _evaluate_literal(name: str, node: ast.expr, example: object) -> Any:
    try:
        value = ast.literal_eval(node)
    except ValueError, TypeError:
        value = None
    if not has_same_structure(value, example):
        raise UserError(f"{name} = {ast.unparse(node)} is invalid: expected a literal such as {example!r}")
    return value
