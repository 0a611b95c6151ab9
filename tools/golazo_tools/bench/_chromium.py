"""Launches the system's Chromium with Playwright, for the viewer's benchmarks and tests."""

import shutil

lazy from playwright.sync_api import Browser, Playwright

_EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None)


def launch_chromium(playwright: Playwright) -> Browser:
    """Launch Chromium with `playwright`. Software WebGL is enabled for machines without a GPU."""
    return playwright.chromium.launch(executable_path=find_chromium(), args=["--enable-unsafe-swiftshader"])
