"""Tests the page in Chromium, with a small viewport and mostly paused, because software WebGL is slow."""

import socket

import pytest

from golazo import draw
from golazo.draw.remote import RemoteViewer

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)

BALL_EXPRESSION = "golazo.state.layers[0].balls[0]"
CAMERA_EXPRESSION = "golazo.viewport.cameraRig.camera.position"


@pytest.fixture(scope="module")
def shared_page(browser):
    page = browser.new_page(viewport={"width": 800, "height": 500}, reduced_motion="reduce")
    page.set_default_timeout(120_000)
    page.add_init_script("""if (location.search.includes("reset")) {
        for (const storage of [localStorage, sessionStorage]) storage.clear();
        history.replaceState(null, "", location.search.replace("reset", ""));
    }""")
    return page


@pytest.fixture
def page(shared_page):
    """Yield the shared page, and fail the test if the browser console logs an error."""
    shared_page.errors = []
    listeners = {
        "console": lambda message: message.type == "error" and shared_page.errors.append(message.text),
        "pageerror": lambda error: shared_page.errors.append(str(error)),
    }
    for event, listener in listeners.items():
        shared_page.on(event, listener)
    yield shared_page
    shared_page.goto("about:blank")
    for event, listener in listeners.items():
        shared_page.remove_listener(event, listener)
    assert shared_page.errors == []


@pytest.fixture(scope="module")
def log_viewer(start_viewer, match_log):
    return start_viewer("view", match_log)


def wait_until(page, condition):
    page.wait_for_function(f"() => window.golazo?.state.playback && ({condition})", polling=50)


def open_page(page, viewer, query=""):
    page.goto(f"{viewer.url}?reset&quality=low&{query}")
    wait_until(page, "golazo.viewport.sceneRenderer.eyeViews.length")


def open_paused_log(page, log_viewer, query="camera=top"):
    open_page(page, log_viewer, query)
    page.evaluate("""for (const control of [{type: "clear_drawings"}, {type: "open_log", log: "scripted.log"},
        {type: "set_playback", is_playing: false}]) golazo.sendControl(control)""")
    page.keyboard.press("Escape")  # deselects the agent that an earlier drawing client selected
    # The cursor may already be at 15 s, so only a change shows that the controls above were applied.
    for time_s in (1, 15):
        page.evaluate("time => golazo.sendControl({type: 'seek', time})", time_s)
        wait_until(page, f"golazo.state.playback.time === {time_s} && !golazo.state.playback.isPlaying")


def project_to_screen(page, x, y, z=0.0):
    return page.evaluate("position => golazo.projectToScreen(...position)", [x, y, z])


def drag_scene(page, right_px, down_px):
    """Drag from the middle of the scene, which no toolbar or badge covers."""
    box = page.locator("#scene").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right_px, y + down_px, steps=2)
    page.mouse.up()


def test_checkboxes_and_regex_filter_drawing_sets(page, log_viewer):
    open_paused_log(page, log_viewer)
    wait_until(page, "golazo.viewport.visibleShapeCount === 3")
    page.get_by_label("blue.attack", exact=True).uncheck()
    wait_until(page, "golazo.viewport.visibleShapeCount === 1")
    page.get_by_label("blue.attack.zone", exact=True).check()
    wait_until(page, "golazo.viewport.visibleShapeCount === 2")
    assert page.get_by_label("blue.attack", exact=True).evaluate("box => box.indeterminate")
    for pattern, expected_count in [
        ("attack.zone", 1),
        ("zon", 0),
        (r".*\.zone", 1),
        ("(?!blue).*", 0),
        ("(", 2),
    ]:
        page.get_by_label("Filter").fill(pattern)
        wait_until(page, f"golazo.viewport.visibleShapeCount === {expected_count}")
        if not expected_count:
            expect(page.locator("#pattern-error")).to_contain_text("No drawing set matches")
    expect(page.locator("#pattern-error")).to_contain_text("not a regular expression")


def test_markup_is_rendered_as_text_and_slow_regex_times_out(page, log_viewer):
    open_paused_log(page, log_viewer)
    name = b"<img src=x onerror=alert(1)>" + b"a" * 60
    log_viewer.send_drawings(
        b"\2\0" + b"0.0000" * 3 + b"\xff\xff\xff<script>x</script>\0" + name + b"\0\0\0\0", b"\3\0\x81", b"\7"
    )
    expect(page.locator("#sets")).to_contain_text(name.decode())
    expect(page.locator("#name0")).to_have_text("<b>Azul</b>")
    expect(page.locator("#problem-badge")).to_have_text("1 problem")
    assert page.locator("img, #name0 b").count() == 0
    wait_until(page, "String(golazo.uiState.selected) === '1,2'")
    page.get_by_label("Filter").fill("(.*a+)+b")
    expect(page.locator("#pattern-error")).to_contain_text("too slow")
    wait_until(page, "golazo.viewport.visibleShapeCount === 4")


def test_timeline_seek_step_and_jump_select_expected_frame(page, log_viewer):
    open_paused_log(page, log_viewer)
    timeline_box = page.get_by_label("Timeline").bounding_box()
    page.mouse.click(
        timeline_box["x"] + timeline_box["width"] / 4, timeline_box["y"] + timeline_box["height"] / 2
    )
    wait_until(page, "Math.abs(golazo.state.playback.time - 6) < 0.5")
    frame = int(page.evaluate("golazo.state.playback.time") * 20)
    for button, offset in [("Step back", -1), ("Step back", -2), ("Step forward", -1)]:
        page.get_by_label(button).click()
        wait_until(page, f"golazo.state.texts[0] === 'frame {frame + offset}'")
        assert page.evaluate(BALL_EXPRESSION)[0] == pytest.approx((frame + offset) / 200)
    page.get_by_label("Jump forward").click()
    wait_until(page, "golazo.state.texts[0] === 'frame 280'")
    page.get_by_label("Timeline").press("End")
    expect(page.locator("#score0")).to_have_text("1")
    expect(page.locator("#banners")).to_contain_text("Goal for")


def test_camera_modes_center_their_target_and_drag_selects_free_camera(page, log_viewer):
    open_paused_log(page, log_viewer, "camera=Overhead&panel=none")
    page.mouse.click(*project_to_screen(page, -2, 1, 0.07))
    wait_until(page, "String(golazo.uiState.selected) === '0,3'")
    centered_template = "Math.abs(golazo.projectToScreen({}, {}, 0)?.[0] - 400) < 3"
    for camera, condition in [
        ("ball", centered_template.format(1.5, 0)),
        ("robot", centered_template.format(-2, 1)),
        (
            "eyes",
            f"Math.hypot({CAMERA_EXPRESSION}.x + 2, {CAMERA_EXPRESSION}.y - 1) < 0.01"
            f" && {centered_template.format(2, 1)}",
        ),
        ("chase", f"{CAMERA_EXPRESSION}.x < -3 && {centered_template.format(2, 1)}"),
        ("Right goal", f"{CAMERA_EXPRESSION}.x > 4.5 && {centered_template.format(0, 0)}"),
        ("director", f"golazo.viewport.cameraRig.director.shotType === 'play' && {CAMERA_EXPRESSION}.y < -3"),
    ]:
        page.get_by_label("Camera").select_option(camera)
        wait_until(page, condition)
    initial_x = page.evaluate(f"{CAMERA_EXPRESSION}.x")
    drag_scene(page, 60, 0)
    expect(page.get_by_label("Camera")).to_have_value("free")
    assert page.evaluate(f"{CAMERA_EXPRESSION}.x") < initial_x - 1


def test_layer_stereo_quality_and_panel_settings_take_effect(page, log_viewer):
    open_paused_log(page, log_viewer, "camera=Overhead")
    draw_calls = "golazo.viewport.sceneRenderer.renderer.info.render.calls"
    baseline_calls = page.evaluate(draw_calls)
    page.get_by_label("Raw detections").check()
    wait_until(page, f"{draw_calls} > {baseline_calls}")
    page.get_by_label("Stereo").select_option("side")
    wait_until(page, "golazo.viewport.sceneRenderer.eyeViews.length === 2")
    page.get_by_label("Stereo").select_option("anaglyph")
    wait_until(
        page,
        f"golazo.viewport.sceneRenderer.eyeViews.length === 1 && {draw_calls} > {2 * baseline_calls}",
    )
    page.get_by_label("Stereo").select_option("off")
    page.get_by_label("Quality").select_option("high")
    wait_until(
        page,
        "golazo.viewport.sceneRenderer.bloom && golazo.viewport.sceneRenderer.renderer.shadowMap.enabled",
    )
    page.get_by_label("Quality").select_option("low")
    for panel, text in [("Match", "Pushed bot: Sol 2"), ("Robots", "23.85"), ("Plots", "truth")]:
        page.get_by_role("button", name=panel, exact=True).click()
        expect(page.locator("section:visible")).to_contain_text(text)
    page.get_by_label("blue.frame", exact=True).check()
    expect(page.locator(".chart li b")).to_have_text("300")
    expect(page.get_by_role("button", name="Referee")).to_be_hidden()


def test_checked_series_share_axis_with_cursor_and_zoom(page, log_viewer):
    open_paused_log(page, log_viewer, "camera=top&panel=plots")
    page.get_by_label("blue.frame", exact=True).check()
    page.get_by_label("Unfold truth.ball").click()
    page.get_by_label("truth.ball.speed", exact=True).check()
    expect(page.locator(".chart li b")).to_have_text(["300", "0.1"])
    expect(page.locator(".chart")).to_have_count(1)
    plot_area = page.locator(".u-over")
    plot_area.hover()
    expect(page.locator(".chart li b")).to_have_text(["200", "0.1"])
    box = plot_area.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    wait_until(page, "Math.hypot(golazo.state.plots.startTime - 10, golazo.state.plots.endTime - 12) < 0.1")
    plot_area.dblclick()
    wait_until(page, "golazo.state.plots.startTime === 5 && golazo.state.plots.endTime === 15")
    page.get_by_label("Move blue.frame", exact=True).click()
    expect(page.locator(".chart")).to_have_count(2)


def test_selected_robot_plots_commanded_and_measured_velocity(page, log_viewer):
    open_paused_log(page, log_viewer)
    page.mouse.click(*project_to_screen(page, -2, 1))
    page.get_by_role("button", name="Velocity of blue 3").click()
    forward_chart = page.locator(".chart", has_text="forward, m/s")
    expect(forward_chart.locator("li")).to_have_text(["measured (ground truth)0", "commanded0.5"])


def test_reload_restores_camera_and_selection_and_url_parameters_are_not_stored(page, log_viewer):
    open_paused_log(page, log_viewer, "camera=Overhead&drawings=off")
    page.mouse.click(*project_to_screen(page, -2, 1, 0.07))
    drag_scene(page, 60, -40)
    expect(page.get_by_label("Camera")).to_have_value("free")
    expected_position = page.evaluate(f"{CAMERA_EXPRESSION}.toArray()")
    page.reload()
    wait_until(page, "golazo.viewport.sceneRenderer.eyeViews.length")
    assert page.evaluate(f"{CAMERA_EXPRESSION}.toArray()") == pytest.approx(expected_position)
    assert page.evaluate("[golazo.uiState.selected, golazo.preferences.drawings]") == [[0, 3], False]
    page.goto(log_viewer.url)
    wait_until(page, "golazo.preferences.camera === 'free'")
    assert page.evaluate("[golazo.preferences.drawings, golazo.preferences.quality]") == [True, "auto"]


def test_shortcuts_apply_while_select_has_focus(page, log_viewer):
    open_paused_log(page, log_viewer)
    page.get_by_label("Speed", exact=True).press("c")
    expect(page.get_by_label("Speed", exact=True)).to_have_value("2")
    page.get_by_label("Camera").press("9")
    expect(page.get_by_label("Camera")).to_have_value("director")


def test_clear_empties_tree_and_field_together(page, log_viewer):
    open_paused_log(page, log_viewer)
    page.get_by_role("button", name="Clear").click()
    wait_until(page, "golazo.viewport.visibleShapeCount === 0")
    expect(page.locator("#sets")).to_be_empty()
    page.get_by_label("Step forward").click()
    wait_until(page, "golazo.viewport.visibleShapeCount === 3")
    expect(page.locator("#sets")).to_contain_text("attack")


def read_pixel(page, canvas_id, x, y):
    """Return the RGB value of the canvas `canvas_id` at the field position (`x`, `y`)."""
    return page.evaluate(
        """([id, x, y]) => {
            golazo.viewport.renderFrame();
            const context = new OffscreenCanvas(1, 1).getContext("2d");
            const [left, top] = golazo.projectToScreen(x, y, 0).map(Math.floor);
            context.drawImage(document.getElementById(id), -left, -top);
            return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
        }""",
        [canvas_id, x, y],
    )


def test_ball_is_drawn_above_robot_in_top_view(page, log_viewer):
    open_paused_log(page, log_viewer)
    page.evaluate("golazo.state.layers[0].balls[0].splice(0, 2, -2, 1)")
    assert read_pixel(page, "captions", -2, 1) == [0xFF, 0x7A, 0x1A]


def test_translucent_polygons_have_same_contrast_in_each_quality(page, log_viewer):
    open_paused_log(page, log_viewer)
    with RemoteViewer("cone", port=log_viewer.draw_port) as remote, remote.frame():
        draw.polygon("light", [(-4, -1), (-1, -1), (-1, -2.5), (-4, -2.5)], draw.YELLOW, 0.12)
        draw.polygon("shade", [(-2.5, -1), (-1, -1), (-1, -2.5), (-2.5, -2.5)], draw.BLACK, 0.35)
    wait_until(page, "golazo.viewport.visibleShapeCount === 5")
    colors = {}
    for quality in ("low", "high"):
        page.get_by_label("Quality").select_option(quality)
        colors[quality] = [value for x in (-3, -2) for value in read_pixel(page, "scene", x, -2)]
    assert colors["high"] == pytest.approx(colors["low"], abs=8)
    assert colors["high"][1] > 1.4 * colors["high"][4]


def test_upload_and_log_catalog_switch_source(page, log_viewer, shared_data):
    open_paused_log(page, log_viewer, "panel=source&camera=top")
    page.locator("#file").set_input_files(shared_data / "roboviz" / "simspark-11v11.log.gz")
    expect(page.locator("#name0")).to_have_text("magmaOffenburg")
    wait_until(page, "golazo.state.layers[0].robots.length === 22 && golazo.state.meshProxies.length")
    page.get_by_role("button", name="scripted.log").click()
    expect(page.locator("#name1")).to_have_text("Sol")
    page.get_by_role("button", name="simspark-11v11.log.gz").click()
    expect(page.locator("#name0")).to_have_text("magmaOffenburg")


def test_drag_kick_and_referee_commands_control_simulation(page, start_viewer):
    demo = start_viewer("demo", "--division", "B")
    open_page(page, demo, "camera=top&panel=referee")
    wait_until(page, "golazo.state.shapes.length")
    assert page.evaluate("golazo.viewport.visibleShapeCount") == 0
    page.get_by_role("button", name="Debug").click()
    wait_until(page, "golazo.viewport.visibleShapeCount > 0")
    page.get_by_label("Pause").click()
    page.get_by_role("button", name="Halt").click()
    expect(page.locator("#command")).to_have_text("Halt")

    def drag_object(position_js, target):
        page.mouse.move(*project_to_screen(page, *page.evaluate(position_js)))
        page.mouse.down()
        page.mouse.move(*project_to_screen(page, *target), steps=2)
        page.mouse.up()
        wait_until(
            page,
            f"Math.hypot({position_js}[0] - {target[0]}, {position_js}[1] - {target[1]}) < 0.1",
        )

    drag_object(
        "golazo.state.layers[0].robots.find(([team, id]) => team === 1 && id === 0).slice(2, 4)", (3.5, 2.5)
    )
    drag_object(f"{BALL_EXPRESSION}.slice(0, 2)", (-1, -1.5))
    page.get_by_role("button", name="Chip").click()
    page.mouse.click(*project_to_screen(page, 2, -1.5))
    wait_until(page, f"{BALL_EXPRESSION}[3] > 2")
    paused_at = page.evaluate("golazo.state.playback.end")
    page.get_by_label("Step forward").click()
    wait_until(page, f"golazo.state.playback.end > {paused_at} && {BALL_EXPRESSION}[2] > 0.05")
    assert page.evaluate("golazo.state.playback.end") == pytest.approx(paused_at + 1 / 60, abs=2e-3)
    page.get_by_role("button", name="Ball placement blue").click()
    page.mouse.click(*project_to_screen(page, 0, 3.2))
    expect(page.locator("#toast")).to_contain_text("inside the field")
    page.get_by_role("button", name="Goal yellow").dblclick()
    page.get_by_role("button", name="Goal blue").click()
    expect(page.locator("#score0")).to_have_text("1")
    expect(page.locator("#score1")).to_have_text("1")
    page.get_by_role("button", name="Revoke blue goal").click()
    expect(page.locator("#score0")).to_have_text("0")
    page.get_by_label("Step back").click()
    wait_until(page, "!golazo.state.playback.isFollowingLive")
    page.keyboard.down("Control")
    page.mouse.click(*project_to_screen(page, 1, 1))
    page.keyboard.up("Control")
    expect(page.locator("#toast")).to_contain_text("during a replay")
    page.goto("about:blank")
    assert "goal by yellow" in demo.stop()
    assert demo.process.returncode == 0


def test_page_recovers_after_monitor_server_and_viewer_restart(page, start_viewer, find_free_port):
    arguments = "view", "--monitor", f"127.0.0.1:{(port := find_free_port())}"
    viewer = start_viewer(*arguments)
    open_page(page, viewer, "camera=top")

    def serve_one_frame(team):
        message = f"((team_left {team}))(RSG 0 1)()".encode()
        with socket.create_server(("127.0.0.1", port)) as server:
            server.settimeout(120)
            with server.accept()[0] as monitor:
                monitor.sendall(len(message).to_bytes(4) + message)
                expect(page.locator("#name0")).to_have_text(team)
                expect(page.locator("#status")).to_be_hidden()
        expect(page.locator("#status")).to_contain_text("Waiting for a server")

    serve_one_frame("First")
    serve_one_frame("Second")
    assert page.errors == []
    viewer.stop()
    expect(page.locator("#status")).to_contain_text("The viewer has stopped")
    start_viewer(*arguments, port=viewer.port)
    serve_one_frame("Third")
    # Chromium logs every failed connection attempt, and the page cannot suppress that.
    page.errors[:] = [error for error in page.errors if not error.startswith("WebSocket connection to")]
