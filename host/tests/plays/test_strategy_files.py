import sys

import pytest

from golazo.model.errors import UserError
from golazo.plays.strategies import load_strategy
from golazo.plays.strategy_file import execute_strategy_file

PLAY_HEADER = "from golazo.plays.play import Play\nclass Mine(Play):\n"
ROLES_METHOD = "    def roles(self, now): return []\n"
APPLIES_METHOD = "    @staticmethod\n    def applies(now): return True\n"


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef broken(:\n", "mine.py, line 2: SyntaxError"),
        ("\0", "mine.py.*null bytes"),
        ("\n\nimport nothing_here\n", "mine.py, line 3: ModuleNotFoundError"),
        ("import json\njson.loads('{')\n", "mine.py, line 2: JSONDecodeError"),
        ("import faulty\n", "faulty.py, line 2: ZeroDivisionError"),
        ("raise SystemExit(0)\n", "mine.py, line 1: SystemExit"),
        ("class Mine:\n    def __init__(self):\n        1 / 0\n", "mine.py, line 3: ZeroDivisionError"),
        ("def Mine(now): ...\n", "is not a strategy"),
        ("class Mine: ...\n", "is not a strategy"),
        (PLAY_HEADER.replace("Mine", "Other") + ROLES_METHOD + APPLIES_METHOD, "expected Other$"),
        (PLAY_HEADER + APPLIES_METHOD, "does not define roles"),
        (PLAY_HEADER + ROLES_METHOD + "    def applies(self, now): return True\n", "@staticmethod"),
    ],
)
def test_invalid_file_raises_user_error_with_location(tmp_path, source, message):
    write_files(tmp_path, {"mine.py": source, "faulty.py": "\n1 / 0\n"})
    with pytest.raises(UserError, match=message):
        load_strategy(f"{tmp_path / 'mine.py'}:Mine")


def test_each_strategy_imports_its_own_sibling_module(tmp_path):
    main_source = "from orders import ORDERS\ndef strategy(world, settings): return ORDERS\n"
    for version in 1, 2:
        write_files(
            tmp_path / f"v{version}", {"mine.py": main_source, "orders.py": f"ORDERS = {{{version}: None}}"}
        )
    search_path = sys.path[:]
    old, new = (load_strategy(f"{tmp_path / directory / 'mine.py'}:strategy") for directory in ("v1", "v2"))
    assert (old(None, None), new(None, None)) == ({1: None}, {2: None})
    assert sys.path == search_path


def test_sources_list_imported_siblings_and_exclude_libraries(tmp_path, monkeypatch):
    files = {"mine.py": "import kit.positions, a_library", "kit/positions.py": "", "unused.py": ""}
    write_files(tmp_path, files | {".venv/a_library.py": ""})
    monkeypatch.syspath_prepend(tmp_path / ".venv")
    assert execute_strategy_file(tmp_path / "mine.py").sources == [
        tmp_path / "mine.py",
        tmp_path / "kit/positions.py",
    ]
    assert sys.modules.pop("a_library")
    assert "kit" not in sys.modules


@pytest.mark.parametrize("result", ["None", "{1: (2, 3)}", "{1: Order((2, 3), 0)}"])
def test_invalid_return_value_raises_in_strategy_call(tmp_path, result):
    source = f"from golazo.motion.order import Order\ndef strategy(world, settings): return {result}"
    write_files(tmp_path, {"mine.py": source})
    with pytest.raises(TypeError, match="Order"):
        load_strategy(f"{tmp_path / 'mine.py'}:strategy")(None, None)


def test_print_output_is_redirected_to_stderr(tmp_path, capsys):
    write_files(tmp_path, {"mine.py": "print(1)\ndef strategy(world, settings): return print(2) or {}"})
    load_strategy(f"{tmp_path / 'mine.py'}:strategy")(None, None)
    assert capsys.readouterr() == ("", "1\n2\n")
