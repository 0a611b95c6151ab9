import os
import re
import socket
import threading

from golazo_tools.cli.background_writer import BackgroundWriter


def read_in_thread(descriptor):
    """Return a function that waits for the end of `descriptor` and returns its text."""
    chunks = []
    thread = threading.Thread(target=lambda: chunks.extend(iter(lambda: os.read(descriptor, 2**16), b"")))
    thread.start()

    def get_text():
        thread.join()
        os.close(descriptor)
        return b"".join(chunks).decode()

    return get_text


def test_full_pipe_drops_and_counts_the_oldest_lines(monkeypatch):
    monkeypatch.setattr("golazo_tools.cli.background_writer._DRAIN_TIMEOUT_S", 60)
    read_descriptor, write_descriptor = os.pipe()
    line_count = 5000
    with os.fdopen(write_descriptor, "w") as stream:
        writer = BackgroundWriter(stream, capacity=10_000)
        for index in range(line_count):
            print("line", index, "x" * 100, file=writer)
        get_text = read_in_thread(read_descriptor)
        writer.close()
    text = get_text()
    indices = [int(index) for index in re.findall(r"^line (\d+) x{100}$", text, re.M)]
    assert indices == sorted(indices)
    assert indices[-1] == line_count - 1
    assert 0 < writer.dropped_line_count == line_count - len(indices)
    assert sum(map(int, re.findall(r"(\d+) lines dropped", text))) == writer.dropped_line_count


def test_forwarded_text_is_complete_without_a_final_newline(monkeypatch):
    monkeypatch.setattr("golazo_tools.cli.background_writer._DRAIN_TIMEOUT_S", 60)
    read_descriptor, write_descriptor = os.pipe()
    get_text = read_in_thread(read_descriptor)
    source, sender = socket.socketpair()
    with (
        os.fdopen(write_descriptor, "w", encoding="utf-8") as stream,
        BackgroundWriter(stream) as writer,
        sender,
    ):
        writer.forward_lines(source)
        sender.sendall("µ\nprompt: ".encode())
    assert get_text() == "µ\nprompt: \n"
