"""Parameters of the noise, latency and loss of the simulated cameras, radio and kicker."""

from typing import NamedTuple


class Realism(NamedTuple):
    """Error model parameters. Derive a variant of a preset with `_replace`.

    Each `*_noise` is a standard deviation, and each `*_loss` is a probability.
    """

    cameras: int = 2  # 1, 2, 4 or 8
    frame_rate: float = 60.0  # Hz
    camera_height: float = 4.0  # m
    overlap: float = 1.0  # m by which a camera's view extends beyond its cell of the field
    camera_position_error: float = 0.1  # m between a camera's true and published position
    position_offset: float = 0.02  # m added to a camera's detections, away from the field center
    ball_noise: float = 0.0014  # m
    robot_noise: float = 0.0013  # m
    heading_noise: float = 0.01  # rad
    ball_loss: float = 0.05
    robot_loss: float = 0.02
    frame_loss: float = 0.002
    occlusion: bool = True  # whether robots occlude the ball
    ghost_rate: float = 0.05  # false balls at a dribbler, per second and robot
    false_ball_rate: float = 0.045  # bursts of a false ball anywhere in view, per second
    false_ball_frames: float = 3.0  # mean length of a burst
    misread_id_fraction: float = 0.007  # of robot detections, which have a wrong id and heading
    misread_id_frames: float = 1.3  # mean length of a run of misread detections
    clock_offset: float = 0.145  # s between the computers of the two halves' cameras
    vision_delay: float = 0.035  # s from exposure to the frame's arrival
    stated_delay: float = 0.010  # s; the part of `vision_delay` that the frame's timestamps report
    vision_jitter: float = 0.001  # s; the maximum random addition to `vision_delay`
    radio_delay: float = 0.003  # s in each direction
    command_loss: float = 0.03
    reply_loss: float = 0.10
    beam_gap_rate: float = 1.2  # dropouts per second of the reported breakbeam while the ball is held
    kick_speed_noise: float = 0.025  # fraction of the speed
    kick_angle_noise: float = 0.012  # rad
    # Factors on the nominal physics, which no packet reveals to a team.
    kick_speed_factor: float = 1.0
    ball_friction_factor: float = 1.0  # on the sliding and the rolling deceleration
    dribbler_grip_factor: float = 1.0  # on the force with which a dribbler holds the ball


# The "Realistic" profile of ER-Force's simulator, plus lost frames, jitter and kick noise, and the
# misread ids, false balls and clock offset of the worst venue in logs of real matches.
REALISTIC = Realism()
PERFECT = Realism(
    cameras=1,
    camera_position_error=0.0,
    position_offset=0.0,
    ball_noise=0.0,
    robot_noise=0.0,
    heading_noise=0.0,
    ball_loss=0.0,
    robot_loss=0.0,
    frame_loss=0.0,
    occlusion=False,
    ghost_rate=0.0,
    false_ball_rate=0.0,
    misread_id_fraction=0.0,
    clock_offset=0.0,
    vision_delay=0.0,
    stated_delay=0.0,
    vision_jitter=0.0,
    radio_delay=0.0,
    command_loss=0.0,
    reply_loss=0.0,
    beam_gap_rate=0.0,
    kick_speed_noise=0.0,
    kick_angle_noise=0.0,
)
PRESETS = frozendict(realistic=REALISTIC, perfect=PERFECT)
