"""A simulation that continues a moment of the displayed match, in a subprocess."""

import subprocess
import sys
from collections import Counter

from golazo_tools.viewer.continuation_request import ContinuationRequest
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.playback import PlaybackController
from golazo_tools.viewer.small_size.feeds import PipeFeed

_MODULE = "golazo_tools.arena.continuation_main"


class Continuation:
    """Call `read_records` periodically. `origin` names the match and the time at which it starts."""

    def __init__(self, request: ContinuationRequest, origin: str) -> None:
        self.request, self.origin = request, origin
        # Ctrl-C ends only the viewer, which then ends the subprocess.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _MODULE, request.model_dump_json()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        pipes = self._process.stdout.fileno(), self._process.stdin.fileno()
        self.feed = PipeFeed(pipes, True, DrawingStore(Counter()), None)
        self.feed.source.name = f"Simulation from {origin}"
        self.feed.source.status = "Starting the simulator…"
        self.playback = PlaybackController(self.feed.source, is_live=True)

    def read_records(self) -> bool:
        """Store the available records, and update the status. Return True if more may be available."""
        feed = self.feed
        has_read = feed.read_records()
        if feed.has_ended and (exit_status := self._process.poll()):
            cause = feed.last_error[1] if exit_status == 2 else f"exit status {exit_status}; see the terminal"
            feed.source.status = f"The simulation has stopped: {cause}"
        elif has_read and feed.source.frame_channel:
            feed.source.status = ""
        return has_read

    def close(self) -> None:
        with self._process:
            self._process.kill()
        self.feed.close()
