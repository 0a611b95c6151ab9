"""The inlining of one-expression functions in machine code."""

from golazo_tools.flash import image, viper
from golazo_tools.testbench import micropython

SOURCE = """
from golazo_protocol.hints import machine_code
calls = []
def record(value):
    calls.append(value)
    return value

@machine_code
def clamp(value: int, bound: int) -> int:
    return bound if value > bound else -bound if value < -bound else value

@machine_code
def combine(value: int, bound: int) -> int:
    bound += 1
    return 3 * clamp(record(value) - clamp(bound, 2), record(bound)) - value
"""
SCRIPT = """
from module import calls, combine
print([combine(value, bound) for value in range(-9, 10) for bound in (-1, 0, 4)], calls)
"""


def test_an_inlined_call_evaluates_each_argument_once_and_gives_the_same_result():
    assert viper.rewrite_source(SOURCE, 32).count("clamp(") == 1  # only its definition
    compiled = image.compile_source("module", SOURCE, micropython.get_architecture())
    expected = micropython.run_script(SCRIPT, {"module.py": SOURCE.encode()})
    assert micropython.run_script(SCRIPT, {"module.mpy": compiled}) == expected
