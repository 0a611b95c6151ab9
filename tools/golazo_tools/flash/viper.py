"""Rewrites the functions marked `@machine_code` for MicroPython's viper emitter.

Viper needs a cast wherever an integer comes from outside the function, and its own types for arrays. Adding
them here keeps the firmware plain Python, which CPython and Numba run too. A call costs about 300
instructions, so a marked function of one expression is inlined in the marked functions of its module.
"""

import ast
import copy
from collections.abc import Mapping
from typing import TypeGuard

_POINTER_TYPES = {"array[int]": "ptr32", "Shorts": "ptr16", "Packet": "ptr8", "Buffer": "ptr8"}
_SIGNED_BITS = {"ptr32": 32, "ptr16": 16}
_INLINE_TEMPLATES = {  # a call to one of these would cost more than the rest of its line
    "abs": "(0 - {a} if ({a} := {0}) < 0 else {a})",
    "max": "({a} if ({a} := {0}) > ({b} := {1}) else {b})",
    "min": "({a} if ({a} := {0}) < ({b} := {1}) else {b})",
}


def rewrite_source(source: str, word_bits: int) -> str:
    """Return `source` with its marked functions rewritten for `word_bits`. Line numbers are preserved."""
    lines, module = source.splitlines(), ast.parse(source)
    inline_functions = {
        function.name: copy.deepcopy(function) for function in module.body if _can_inline(function)
    }
    for function in ast.walk(module):
        if _is_marked(function):
            start_index, end_index = function.decorator_list[0].lineno - 1, function.end_lineno or 0
            text = ast.unparse(_CastInserter(function, word_bits, inline_functions).rewrite_function())
            new_lines = [" " * function.col_offset + line for line in text.splitlines() if line]
            lines[start_index:end_index] = new_lines + [""] * (end_index - start_index - len(new_lines))
    return "\n".join(lines) + "\n"


def _is_marked(node: ast.AST) -> TypeGuard[ast.FunctionDef]:
    return isinstance(node, ast.FunctionDef) and "machine_code" in map(ast.unparse, node.decorator_list)


def _can_inline(node: ast.AST) -> TypeGuard[ast.FunctionDef]:
    """Return whether `node` is a marked function that only returns an expression of its int parameters."""
    if not (_is_marked(node) and len(node.body) == 1 and isinstance(node.body[0], ast.Return)):
        return False
    parameters = node.args.args
    names = {name.id for name in ast.walk(node.body[0]) if isinstance(name, ast.Name)}
    return (
        bool(parameters)
        and names <= {parameter.arg for parameter in parameters}
        and all(
            parameter.annotation and ast.unparse(parameter.annotation) == "int" for parameter in parameters
        )
    )


class _CastInserter(ast.NodeTransformer):
    def __init__(
        self, function: ast.FunctionDef, word_bits: int, inline_functions: Mapping[str, ast.FunctionDef]
    ) -> None:
        self._inline_functions = inline_functions
        self._function = function
        self._word_bits = word_bits
        self._inline_count = 0
        self._pointers: dict[str, str] = {}
        name_nodes = (node for node in ast.walk(function) if isinstance(node, ast.Name))
        self._locals = {name.id for name in name_nodes if isinstance(name.ctx, ast.Store)}

    def rewrite_function(self) -> ast.FunctionDef:
        function = self._function
        for parameter in function.args.args:
            self._locals.add(parameter.arg)
            annotation = ast.unparse(parameter.annotation).strip("'") if parameter.annotation else ""
            if annotation in _POINTER_TYPES:
                self._pointers[parameter.arg] = _POINTER_TYPES[annotation]
            parameter.annotation = ast.Name(
                _POINTER_TYPES.get(annotation, "int" if annotation == "int" else "object")
            )
        if isinstance(function.returns, ast.Constant):  # None
            function.returns = None
        function.body = [self.visit(statement) for statement in function.body]
        function.decorator_list = [ast.Attribute(ast.Name("micropython"), "viper")]
        return function

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """A call whose result is unused needs no cast."""
        return ast.Expr(self._visit_arguments(node.value)) if isinstance(node.value, ast.Call) else node

    def visit_For(self, node: ast.For) -> ast.AST:
        assert isinstance(node.iter, ast.Call), (
            "a for loop in a @machine_code function must iterate over range()"
        )
        node.iter = self._visit_arguments(node.iter)
        node.body = [self.visit(statement) for statement in node.body]
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        previous_value = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.generic_visit(
            ast.Assign([node.target], ast.BinOp(previous_value, node.op, node.value), lineno=0)
        )

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        """Omit the parentheses that `unparse` adds, so that `a, b = c, d` allocates no tuple."""
        return ast.Name(", ".join(ast.unparse(self.visit(element)) for element in node.elts))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = self._inline_functions.get(ast.unparse(node.func))
        if function and len(node.args) == len(function.args.args):
            return self._inline_call(function, self._visit_arguments(node).args)
        template = _INLINE_TEMPLATES.get(ast.unparse(node.func))
        if template is None or len(node.args) > 2:
            return _cast_to_int(self._visit_arguments(node))
        values = [ast.unparse(argument) for argument in self._visit_arguments(node).args]
        self._inline_count += 1
        return ast.Name(template.format(*values, a=f"_a{self._inline_count}", b=f"_b{self._inline_count}"))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        return _cast_to_int(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return _cast_to_int(node) if isinstance(node.ctx, ast.Load) else node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return node if node.id in self._locals else _cast_to_int(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        node.slice = self.visit(node.slice)
        if isinstance(node.ctx, ast.Store):
            return node
        pointer = self._pointers.get(ast.unparse(node.value))
        if pointer is None:
            return _cast_to_int(node)
        shift_bits = ast.Constant(self._word_bits - _SIGNED_BITS.get(pointer, self._word_bits))
        # Viper does not sign-extend an element that is narrower than the machine word.
        return (
            ast.BinOp(ast.BinOp(node, ast.LShift(), shift_bits), ast.RShift(), shift_bits)
            if shift_bits.value
            else node
        )

    def _inline_call(self, function: ast.FunctionDef, arguments: list[ast.expr]) -> ast.AST:
        """Return the expression of `function`, behind a true condition that evaluates `arguments` once."""
        self._inline_count += 1
        names = {parameter.arg: f"_{parameter.arg}{self._inline_count}" for parameter in function.args.args}
        self._locals.update(names.values())
        statement = copy.deepcopy(function.body[0])
        for name in ast.walk(statement):
            if isinstance(name, ast.Name):
                name.id = names[name.id]
        assignments = (
            f"({name} := {ast.unparse(value)})" for name, value in zip(names.values(), arguments, strict=True)
        )
        expression = ast.unparse(self.visit(statement).value)
        return ast.Name(f"(({expression}) if {' | '.join(assignments)} | 1 else 0)")

    def _visit_arguments(self, node: ast.Call) -> ast.Call:
        if isinstance(node.func, ast.Subscript):
            node.func.slice = self.visit(node.func.slice)
        node.args = [self.visit(argument) for argument in node.args]
        return node


def _cast_to_int(node: ast.expr) -> ast.Call:
    return ast.Call(ast.Name("int"), [node], [])
