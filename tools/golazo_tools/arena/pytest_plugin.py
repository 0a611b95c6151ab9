"""The `scene` fixture. Put `pytest_plugins = ["golazo_tools.arena.pytest_plugin"]` in a conftest.py."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from golazo_tools.arena.scene import Scene


@pytest.fixture
def scene(request: pytest.FixtureRequest) -> Scene:
    """Create the scene of one test.

    Args:
        request: Supplied by pytest. The test's name becomes the name of the failure log.

    Returns:
        A `Scene` on a Division A field, without robots.
    """
    # Importing it compiles kernels. Pytest's fixture scan would resolve a lazy import in every test run.
    from golazo_tools.arena.scene import Scene

    return Scene(f"{request.path.stem}-{request.node.name}")
