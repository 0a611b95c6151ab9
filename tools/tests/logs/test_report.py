import json
import re

import pytest


@pytest.fixture
def run_report(run_golazo, tmp_path):
    """Return a function that writes a report, and returns the --json result and the page."""

    def run_command(*arguments):
        status, output = run_golazo("log", "report", *arguments, "--out", tmp_path / "r.html", "--json")
        assert status == 0, output
        return json.loads(output), (tmp_path / "r.html").read_text()

    return run_command


def test_report_combines_both_field_sides_and_omits_other_teams(run_report, write_log, create_shot_items):
    result, page = run_report(
        write_log(create_shot_items(names=("Other", "Teams")), "0.log"),
        write_log(create_shot_items(), "1.log"),
        write_log(create_shot_items(names=("Azul", "Luna"), side=-1), "2.log"),
    )
    assert (result["team"], result["logs"]) == ("Azul", 2)
    assert result["warnings"] == ["0.log: omitted a log in which 'Azul' does not play"]
    shots = page[page.index('id="shots"') : page.index('id="passes"')]
    assert re.findall(r'class="kick goal">.*?x1="(.*?)"', shots) == ["1.5", "1.5"]
    assert "<b>1.0 m/s</b>Peak speed" in page
    assert "<b>5.0 m/s</b>Fastest flat kick" in page
    assert "half</th><td>2</td><td>2</td><td>2</td><td>2</td><td>1.0</td>" in page


def test_keeper_reaction_is_measured_from_the_shot(run_report, write_log, create_shot_items):
    _, page = run_report(write_log(create_shot_items()), "--team", "sol")
    assert float(re.search(r"<b>([\d.]+) s</b>Keeper reaction, 1 shot", page)[1]) == pytest.approx(
        0.2, abs=0.02
    )


def test_names_stay_text_and_the_page_is_self_contained(run_report, write_log, create_shot_items):
    _, page = run_report(write_log(create_shot_items(names=('"><script>', "<img src=x>")), "<u>.log"))
    assert not re.search(r"<script|<img|<u>|https?:", page)
    assert all(text in page for text in ("&lt;script&gt;", "&lt;img src=x&gt;", "&lt;u&gt;.log"))


def test_log_without_frames_gives_its_referee_figures(run_report, write_log, create_shot_items):
    messages = [(time, item) for time, item in create_shot_items() if hasattr(item, "command")]
    result, page = run_report(write_log(messages))
    assert ("<b>1:0</b>" in page, "no field geometry" in result["warnings"][0]) == (True, True)


def test_bad_input_gives_one_line_and_no_file(run_golazo, write_log, create_shot_items, tmp_path):
    log = write_log(create_shot_items())
    for arguments, expected_text in (
        ((log, "--team", "Nobody"), "'Azul', 'Sol'"),
        ((write_log([], "empty.log"),), "no records"),
        ((log, tmp_path / "missing.log"), "cannot read"),
    ):
        status, output = run_golazo("log", "report", *arguments, "--out", tmp_path / "r.html")
        assert (status, expected_text in output, output.count("\n")) == (2, True, 1)
    assert {path.name for path in tmp_path.iterdir()} == {"match.log", "empty.log"}
