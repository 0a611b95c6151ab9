"""A link to a serial radio that takes one line for each command, and reports `F id has_ball volts`."""

import os
import re

import serial

from golazo import RobotFeedback

FEEDBACK_LINE = re.compile(rb"F (\d+) ([01]) (\d+\.\d+)\s*")


class TextRadio:
    def __init__(self, settings):
        self.problem = None  # a str here appears in the status line
        port = os.environ.get("RADIO_PORT", "loop://")
        self._serial = serial.serial_for_url(port, 921600, timeout=0, write_timeout=0.02)
        self._partial_line = b""

    def send(self, now, color, commands):
        for command in commands:
            velocity = f"{command.forward:.3f} {command.left:.3f} {command.spin:.3f}"
            ball_handling = f"{command.kick_speed:.1f} {command.chip:d} {command.dribble:.2f}"
            self._serial.write(f"C {command.id} {velocity} {ball_handling}\n".encode())

    def receive(self, now):
        data = self._partial_line + self._serial.read(4096)
        *lines, self._partial_line = data.split(b"\n")
        return [
            RobotFeedback(int(match[1]), now, match[2] == b"1", readings={"battery_v": float(match[3])})
            for line in lines
            if (match := FEEDBACK_LINE.fullmatch(line))
        ]

    def close(self):
        self._serial.close()
