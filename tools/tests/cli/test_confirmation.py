import os
import subprocess
import sys

import pytest

SCRIPT = """
from golazo_tools.cli.confirmation import wait_for_enter
for prompt in ("first", "second"):
    print(wait_for_enter(prompt), flush=True)
"""


def start_prompts(stdin):
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", SCRIPT], stdin=stdin, stdout=pipe, stderr=pipe, text=True)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_input_after_a_prompt_confirms_it(is_terminal):
    reader, writer = reversed(os.openpty()) if is_terminal else os.pipe()
    os.write(writer, b"\n\n")
    with start_prompts(reader) as process:
        try:
            for prompt in ("first\n", "second\n"):
                assert process.stderr.readline() == prompt
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(0.3)
                os.write(writer, b"\n\n\n")
                assert process.stdout.readline() == "True\n"
        finally:
            process.kill()
            os.close(reader)
            os.close(writer)


def test_redirected_file_input_does_not_confirm_prompts(tmp_path):
    path = tmp_path / "input"
    path.write_text("\n" * 10)
    with path.open() as file, start_prompts(file) as process:
        assert process.communicate()[0].split() == ["False", "False"]
