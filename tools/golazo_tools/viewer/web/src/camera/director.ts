// The automatic spectator camera. It selects a shot type from the match state, with a minimum duration.

import { MathUtils, Vector3 } from "three";
import { getSolidLayer } from "../preferences";
import type { ViewerState } from "../protocol";
import { type CameraPose, computeCloseUpPose, computeFullFieldPose } from "./poses";

type ShotType = "wide" | "play" | "attack" | "set piece" | "goal";

const MIN_SHOT_DURATION_S = 2.5; // prevents rapid cuts
const GOAL_SHOT_DURATION_S = 3.5;
const BALL_LOOKAHEAD_S = 0.35; // the camera aims at the ball's position extrapolated by this time

export class CameraDirector {
  shotType: ShotType = "wide";
  private shotStartTime = -Infinity;
  private goalSide = 1;

  computePose(state: ViewerState, aspect: number): CameraPose {
    const { field, playback } = state;
    const ball = getSolidLayer(state)?.balls[0];
    const desiredType = this.selectShotType(state);
    const shotDuration = playback.time - this.shotStartTime;
    if (
      desiredType !== this.shotType &&
      (shotDuration > MIN_SHOT_DURATION_S ||
        shotDuration < 0 ||
        desiredType === "goal" ||
        !playback.isPlaying)
    ) {
      [this.shotType, this.shotStartTime, this.goalSide] = [
        desiredType,
        playback.time,
        Math.sign(ball?.[0] ?? 0) || 1,
      ];
    }
    if (!ball || this.shotType === "wide") return computeFullFieldPose(field, -90, 42, aspect);
    if (this.shotType === "goal") {
      const goalMouth = new Vector3(this.goalSide * field.length * 0.44, 0, 0);
      return computeCloseUpPose(goalMouth, -90 - 50 * this.goalSide, 20, field.length * 0.3, aspect);
    }
    const [x, y] = [ball[0] + ball[3] * BALL_LOOKAHEAD_S, ball[1] + ball[4] * BALL_LOOKAHEAD_S];
    const [span, elevation, maxBearingOffset] = {
      play: [0.72, 40, 8],
      attack: [0.62, 35, 22],
      "set piece": [0.62, 32, 16],
    }[this.shotType];
    const normalizedX = MathUtils.clamp(x / (field.length / 2), -1, 1);
    const goalOffset = this.shotType === "attack" ? Math.sign(x) * field.length * 0.05 : 0;
    const maxTargetX = (field.length * (1.22 - span)) / 2; // the minimum that shows the near corners
    const target = new Vector3(
      MathUtils.clamp(x + goalOffset, -maxTargetX, maxTargetX),
      MathUtils.clamp(y * 0.5, -field.width / 3, field.width / 3),
      0,
    );
    return computeCloseUpPose(
      target,
      -90 - maxBearingOffset * normalizedX,
      elevation,
      field.length * span,
      aspect,
    );
  }

  private selectShotType(state: ViewerState): ShotType {
    const { field, playback, scoreboard } = state;
    const ball = getSolidLayer(state)?.balls[0];
    if (
      state.events.some(
        ([time, kind]) =>
          kind === "goal" && time <= playback.time && playback.time < time + GOAL_SHOT_DURATION_S,
      )
    )
      return "goal";
    if (!ball || !scoreboard || scoreboard.phase === "halt" || scoreboard.phase === "stop") return "wide";
    if (scoreboard.phase === "restart") return "set piece";
    return Math.abs(ball[0]) > field.length / 4 ? "attack" : "play";
  }
}
