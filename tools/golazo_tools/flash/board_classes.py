"""Validates the classes of a board file against `golazo_firmware.boards.interface`, without running them."""

import ast
import re

from golazo.model.errors import UserError
from golazo_tools.flash import image
from golazo_tools.flash.boards import BoardRole

_CLASS_AND_PROTOCOL_NAMES = {
    BoardRole.ROBOT: ("Robot", "RobotBoard"),
    BoardRole.BASE_STATION: ("BaseStation", "Board"),
}
_INTERFACE_MODULE = "golazo_firmware.boards.interface"
_SOFTWARE_TIMING_NAMES = re.compile(r"sleep(_.s)?|u?delay|ticks_.*|micros|since|callback|schedule")

type _Members = dict[str, ast.FunctionDef | None]  # None is an attribute


def validate_classes(tree: ast.Module) -> dict[BoardRole, str]:
    """Return the name of each role's class in `tree`. Raise `UserError` if one is incomplete or unsafe."""
    for module in (node.module or "" for node in tree.body if isinstance(node, ast.ImportFrom)):
        if _is_in_package(module) and not image.get_source_path(module).exists():
            raise UserError(f"the module {module} does not exist: correct the import")
    interface = _parse_module(_INTERFACE_MODULE)
    class_names = {}
    for role, (class_name, protocol_name) in _CLASS_AND_PROTOCOL_NAMES.items():
        members = _collect_members(tree, class_name)
        if members is not None:
            _validate_members(class_name, members, _collect_members(interface, protocol_name) or {})
            _validate_pulse_timing(class_name, members)
            class_names[role] = class_name
    for statement in tree.body:
        if isinstance(statement, ast.ClassDef) and not class_names:
            raise UserError(f"the class {statement.name} is never used: name it Robot or BaseStation")
    return class_names


def _validate_members(class_name: str, members: _Members, required: _Members) -> None:
    if missing_names := [name for name in required if name not in members]:
        raise UserError(
            f"the class {class_name} lacks {', '.join(missing_names)}: implement every member that"
            f" {_INTERFACE_MODULE} declares, or inherit from a supported board's class"
        )
    for name, expected in required.items():
        actual = members[name]
        if expected and actual and not actual.args.vararg:
            parameter_count = len(actual.args.posonlyargs + actual.args.args)
            if not 0 <= parameter_count - len(expected.args.args) <= len(actual.args.defaults):
                raise UserError(
                    f"{class_name}.{name} has the wrong parameters: expected"
                    f" ({', '.join(parameter.arg for parameter in expected.args.args)})"
                )


def _validate_pulse_timing(class_name: str, members: _Members) -> None:
    """Refuse a `fire` that waits or schedules a callback, itself or through the class's other methods."""
    pending, visited = ["fire"], set()
    while pending:
        name = pending.pop()
        visited.add(name)
        for node in ast.walk(members.get(name) or ast.Pass()):
            match node:
                case ast.Attribute(attr=identifier) | ast.Name(id=identifier) | ast.keyword(arg=identifier):
                    is_timed_by_software = _SOFTWARE_TIMING_NAMES.fullmatch(identifier or "") is not None
                case _:
                    is_timed_by_software = isinstance(node, ast.While)
            if is_timed_by_software:
                raise UserError(
                    f"{class_name}.fire times the kick pulse in software on line"
                    f" {getattr(node, 'lineno', 0)}, so a hang would leave a coil on: start a hardware"
                    " one-shot timer, and return"
                )
            if isinstance(node, ast.Attribute) and node.attr in members.keys() - visited:
                pending.append(node.attr)


def _collect_members(tree: ast.Module, class_name: str) -> _Members | None:
    """Return the members of `class_name`, with the inherited ones, or None if `tree` has no such class."""
    for statement in reversed(tree.body):
        if isinstance(statement, ast.ImportFrom) and statement.module and _is_in_package(statement.module):
            for alias in statement.names:
                if (alias.asname or alias.name) == class_name:
                    return _collect_members(_parse_module(statement.module), alias.name)
        elif isinstance(statement, ast.ClassDef) and statement.name == class_name:
            preceding = ast.Module(tree.body[: tree.body.index(statement)], [])
            members: _Members = {}
            for base in reversed(statement.bases):
                members |= _collect_base_members(preceding, base)
            for node in ast.walk(statement):
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    members[node.attr] = None
            for member in statement.body:
                if isinstance(member, ast.FunctionDef):
                    members[member.name] = member
                elif isinstance(member, ast.Assign):
                    members |= dict.fromkeys(map(ast.unparse, member.targets))
            return members
    return None


def _collect_base_members(tree: ast.Module, base: ast.expr) -> _Members:
    """Return the members of the base class `base`: a name, or an attribute of a module in `boards`."""
    if isinstance(base, ast.Attribute):
        module = "golazo_firmware.boards." + ast.unparse(base.value).rpartition(".")[2]
        if image.get_source_path(module).exists():
            return _collect_members(_parse_module(module), base.attr) or {}
    return _collect_members(tree, ast.unparse(base)) or {}


def _is_in_package(module: str) -> bool:
    return module.partition(".")[0] in image.PACKAGES


def _parse_module(module: str) -> ast.Module:
    return ast.parse(image.get_source_path(module).read_bytes())
