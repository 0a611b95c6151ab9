import time
from contextlib import closing

import pytest

from golazo.radio.relay import TelemetryRelay, TelemetrySubscriber
from golazo_protocol import packet

REPORT = bytes(packet.create_packet(packet.TELEMETRY))


@pytest.fixture
def port(tmp_path, monkeypatch):
    monkeypatch.setattr("golazo.radio.relay.user_state_path", lambda _: tmp_path)
    return str(tmp_path / "ttyACM0")


def relay_until_received(relay, subscriber):
    deadline = time.monotonic() + 30
    while not (packets := subscriber.receive_packets()) and time.monotonic() < deadline:
        relay.publish_packets(0.0, [REPORT, REPORT])
        time.sleep(0.002)
    return packets


def test_subscribers_follow_a_restarted_relay_also_through_a_symlink(port, tmp_path):
    (tmp_path / "base").symlink_to(port)
    for name in port, str(tmp_path / "base"):
        with closing(TelemetrySubscriber(name)) as subscriber:
            for _ in range(2):
                with closing(TelemetryRelay(port)) as relay:
                    assert relay_until_received(relay, subscriber)[:2] == [REPORT, REPORT]
                subscriber.receive_packets()


def test_unwritable_state_directory_does_not_stop_a_match(port, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("golazo.radio.relay.user_state_path", lambda _: tmp_path / "file")
    with closing(TelemetryRelay(port)) as relay, closing(TelemetrySubscriber(port)) as subscriber:
        subscriber.receive_packets()
        relay.publish_packets(0.0, [REPORT])
        assert (subscriber.receive_packets(), subscriber.is_connected) == ([], False)
