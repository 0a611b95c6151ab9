"""Runs every Python example in the manual."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

from golazo import FIELD_B, Color, Order, RobotCommand, Settings, Vec
from golazo.motion.trajectory import limits_from, travel_time
from golazo.perception.perception import Perception
from golazo_tools.arena.match import Match
from golazo_tools.referee.referee import Referee
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.testbench.bench import Bench
from golazo_tools.viewer.process import ViewerProcess

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE_FILES = sorted((ROOT / "docs" / "examples").glob("*.py"))
CODE_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLES = {
    f"{page.stem}-{index}": source
    for page in PAGES
    for index, source in enumerate(CODE_BLOCK.findall(page.read_text()))
    # pytest collects docs/examples by itself.
    if all(source != path.read_text() for path in EXAMPLE_FILES)
}


def create_fragment_globals():
    """Return the names that an example may use without defining them."""
    match = Match(FIELD_B, seed=1)
    match.play(0.2)
    world, simulator = match.teams[Color.BLUE].world, Simulator(FIELD_B, seed=1)
    simulator.place_robot(Color.BLUE, 0, Vec(-1, 0))
    simulator.advance(0.1)
    classes = Color, Order, Perception, Referee, RobotCommand, Simulator, Vec, ViewerProcess
    return {item.__name__: item for item in (*classes, limits_from, travel_time)} | {
        "FIELD_B": FIELD_B,
        "field": FIELD_B,
        "settings": Settings(),
        "simulator": simulator,
        "arrived": simulator.vision(),
        "now": simulator.time,
        "commands": [RobotCommand(0)],
        "world": world,
        "ball": world.ball,
        "teammate": world.ours[1],
        "target": Vec(1, 1),
        "sinks": [],
        **dict.fromkeys(("heading", "probability", "x", "y", "vx", "vy", "target_x", "target_y"), 0.5),
    }


@pytest.fixture
def example_environment(request, tmp_path, monkeypatch, shared_data):
    """Provide the log and the serial port that the examples name."""
    shutil.copy(shared_data / "released" / "a80dd1f" / "match-5s.log.gz", tmp_path / "match.log.gz")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BROWSER", "true")
    if "/dev/ttyACM" not in EXAMPLES[request.node.callspec.params["name"]]:
        yield
        return
    with Bench() as bench:
        bench.add_robot(3, suspended=True)
        connection = bench.connect(bench.add_base_station())
        monkeypatch.setattr("golazo.radio.connection.Connection", lambda port: connection)
        yield


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.usefixtures("example_environment")
def test_example_runs(name, request, tmp_path):
    path = tmp_path / "example.py"
    path.write_text(EXAMPLES[name])
    namespace = runpy.run_path(str(path), create_fragment_globals(), run_name="example")
    for key, function in namespace.items():
        if key.startswith("test_"):
            function(request.getfixturevalue("scene"))


@pytest.mark.parametrize("path", EXAMPLE_FILES, ids=lambda path: path.name)
def test_example_file_appears_in_the_manual(path):
    assert any(path.read_text() in page.read_text() for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_existing_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}
