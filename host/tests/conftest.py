"""Packet, socket and `Situation` fixtures for the host's tests."""

import socket
import time

import numpy as np
import pytest

from golazo.analysis.situation import Situation
from golazo.league.network.sockets import find_free_addresses
from golazo.model.ball_model import BallModel, BallState
from golazo.model.field import FIELD_A
from golazo.model.frames import CameraFrame
from golazo.model.game import GameState, Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage, TeamInfo
from golazo.model.settings import Settings
from golazo.model.settings.network import NetworkSettings
from golazo.model.snapshot import ROBOT_COLUMNS
from golazo.model.world import Ball, Robot, World


@pytest.fixture
def camera_frame():
    def build_frame(time=0.0, camera=0, ids=(0, 1), color=0, balls=((1.0, 1.0, 1.0),)):
        robots = np.array([[color, id, -1.0 - 0.3 * id, 0.5, 0.0, 1.0] for id in ids]).reshape(-1, 6)
        return CameraFrame(camera, round(time * 60), time, time, time, np.array(balls).reshape(-1, 3), robots)

    return build_frame


@pytest.fixture
def referee_message():
    def build_message(
        time=0.0, command=Command.FORCE_START, blue="Golazo", yellow="Guest", counter=1, **fields
    ):
        teams = TeamInfo(blue), TeamInfo(yellow)
        fields.setdefault("blue_defends_positive_x", False)
        return RefereeMessage(time, Stage.NORMAL_FIRST_HALF, command, counter, 0.0, *teams, **fields)

    return build_message


@pytest.fixture
def create_udp_socket():
    """Return a factory of UDP sockets bound to unused ports of 127.0.0.1."""
    sockets = []

    def create_socket():
        sockets.append(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        sockets[-1].bind(("127.0.0.1", 0))
        sockets[-1].settimeout(20)
        return sockets[-1]

    yield create_socket
    for udp_socket in sockets:
        udp_socket.close()


@pytest.fixture
def network():
    """Network settings with vision and referee on two unused loopback ports."""
    vision, referee = map(str, find_free_addresses(2))
    return NetworkSettings(vision=vision, referee=referee)


@pytest.fixture
def wait_until():
    """Return a function that polls `condition` until its result is truthy, and returns that result."""

    def poll_condition(condition):
        deadline = time.monotonic() + 20
        while not (result := condition()):
            assert time.monotonic() < deadline, "condition not met within 20 s"
            time.sleep(0.001)
        return result

    return poll_condition


def build_team(states):
    """Return robots with ids from 1, and their table. Each of `states` is (x, y) or (x, y, vx, vy)."""
    rows = [(*state, 0.0, 0.0)[:4] for state in states]
    robots = {id: Robot(id, Vec(x, y), 0.0, Vec(vx, vy)) for id, (x, y, vx, vy) in enumerate(rows, 1)}
    table = [(*robot.position, 0, *robot.velocity, 0, robot.id, 0) for robot in robots.values()]
    return robots, np.array(table, dtype=float).reshape(-1, ROBOT_COLUMNS)


@pytest.fixture
def situation():
    """Return a factory of `Situation`s in open play in Division A, with no keepers."""

    def build_situation(ball, ours=(), theirs=(), rolling=(0, 0), time=0.0, blackboard=None, **settings):
        position, velocity = Vec(*map(float, ball)), Vec(*map(float, rolling))
        state = BallState(position.x, position.y, 0.0, velocity.x, velocity.y)
        (our_robots, our_table), (their_robots, their_table) = build_team(ours), build_team(theirs)
        game = GameState(Phase.PLAY, ball_in_play=True)
        world = World(
            time,
            FIELD_A,
            game,
            Ball(position, velocity, state, BallModel()),
            our_robots,
            their_robots,
            our_table,
            their_table,
        )
        return Situation(world, Settings(**settings), blackboard)

    return build_situation
