// The messages from and to the server, which view_model.py, delta_encoder.py and controls.py define.

export type Point = [x: number, y: number];
export type BallView = [x: number, y: number, z: number, vx: number, vy: number];
export type RobotView = [
  team: number,
  id: number,
  x: number,
  y: number,
  z: number,
  top: number,
  heading: number,
  vx: number,
  vy: number,
];
export type RobotKey = [team: number, id: number];
export type EventKind = "goal" | "foul" | "restart" | "stoppage" | "shot" | "pass" | "possession change";
export type TimelineEvent = [
  time: number,
  kind: EventKind,
  team: number | null,
  text: string,
  leadInS: number,
];
export type RobotLabel = [team: number, id: number, text: string, rgb: number, set: number];
export type AvailableCommand = [command: string, label: string, team: number | null, needsPosition: boolean];
export type Sample = [time: number, value: number | null];
export type CountedError = [count: number, text: string];

export interface FieldGeometry {
  length: number;
  width: number;
  margin: Point;
  goal: [depth: number, width: number, height: number] | null;
  lines: Point[][];
  line_width: number;
  ball_radius: number;
  robot_radius: number;
  is_humanoid: boolean;
}

export interface TeamScore {
  name: string;
  score: number;
  fouls: number;
  yellow_cards: number;
  card_times: number[];
  red_cards: number;
}

export interface Scoreboard {
  teams: [TeamScore, TeamScore];
  clock: number | null;
  stage: string;
  command: string;
  phase: "halt" | "stop" | "restart" | "play";
  command_team: number | null;
  keep_out_radius: number;
  placement_target: Point | null;
}

export interface SceneLayer {
  name: string;
  kind: "truth" | "tracked" | "raw";
  balls: BallView[];
  robots: RobotView[];
}

export interface PlaybackState {
  name: string;
  status: string;
  time: number;
  start: number;
  end: number;
  isPlaying: boolean;
  speed: number;
  skipStoppages: boolean;
  isLive: boolean;
  isFollowingLive: boolean;
  isLoading: boolean;
  canRewind: boolean;
  canControlSimulation: boolean;
  canUseMoments: boolean;
  continuationOrigin: string | null; // the match and time from which the displayed simulation started
  canControlTeam: boolean; // the source is `golazo play`, and this page is authorized
}

export type Area = [xMin: number, yMin: number, xMax: number, yMax: number];

export interface PracticeStatus {
  area: Area;
  isAutomatic: boolean;
  isOverridden: boolean; // a game controller is active
  prompt: string;
}

/** The values of `TeamChannel.publish_status`, by key. */
export interface ReloadStatus {
  message: string;
  isError: boolean;
  count: number; // of successful reloads
}

export interface TeamStatus {
  reload?: ReloadStatus;
  practice?: PracticeStatus;
  isEmergencyStopEngaged?: boolean;
  manual?: { robotIds: number[]; drivenId: number | null; message: string };
}

export interface TableView {
  columns: string[];
  rows: (string | number | null)[][];
}

/** The received state. Each message replaces some sections, and the first has all but the optional ones. */
export interface ViewerState {
  playback: PlaybackState;
  team: TeamStatus;
  strategies: [blue: string, yellow: string]; // of saved tests and continuations
  field: FieldGeometry;
  scoreboard: Scoreboard | null;
  layers: SceneLayer[];
  dribbling: RobotKey[];
  headPoses: number[][];
  meshProxies: Float32Array;
  sets: string[];
  shapes: Float32Array;
  vertices: Float32Array;
  texts: string[];
  labels: RobotLabel[];
  selection: [team: number, id: number, count: number] | null;
  clearCount: number;
  events: TimelineEvent[];
  problems: [text: string, count: number][];
  availableCommands: AvailableCommand[];
  controlError: CountedError;
  simulationError: CountedError;
  statistics?: TableView;
  robots?: TableView;
  seriesNames?: string[];
  plots?: { startTime: number; endTime: number; series: [name: string, samples: Sample[]][] };
  logCatalog?: { live: string; logs: string[] };
}

export type Section = keyof ViewerState;

export interface DriveInput {
  direction: Point;
  spin: number;
  is_held: boolean;
  is_chip: boolean;
  is_dribbling: boolean;
}

export type ControlMessage =
  | { type: "set_emergency_stop"; is_engaged: boolean }
  | ({
      type: "drive_robot";
      sent_at: number;
      robot_id: number;
      frame: string;
      target: Point | null;
      max_speed: number;
      kick_speed: number;
    } & DriveInput)
  | { type: "frame_ack" | "clear_drawings" }
  | {
      type: "select_panel";
      panel: string;
      series_names: string[];
      plot_duration_s: number;
      plot_end_time: number | null;
    }
  | { type: "open_log"; log: string | null }
  | { type: "control_continuation"; action: "start" | "restart" | "close" }
  | { type: "set_playback"; is_playing?: boolean; speed?: number; skip_stoppages?: boolean }
  | { type: "seek"; time: number | null }
  | { type: "step_frame"; direction: number }
  | { type: "jump_to_event"; direction: number; kind: EventKind }
  | { type: "teleport_object"; robot: RobotKey | null; x: number; y: number }
  | { type: "submit_practice_command"; line: string }
  | { type: "set_practice_area"; area: Area }
  | { type: "kick_ball"; x: number; y: number; is_chip: boolean }
  | { type: "issue_referee_command"; command: string; position?: Point };

export const ShapeKind = { circle: 0, path: 1, point: 2, sphere: 3, polygon: 4, text: 5, scored: 6 } as const;
export const SHAPE_COLUMNS = 7; // set, kind, rgb, alpha, width, radius, count
export const PROXY_COLUMNS = 14; // primitive, rgb, and the top three rows of a matrix

/** Returns the sections of a binary `message`: a JSON header followed by float32 arrays. */
export function decodeMessage(message: ArrayBuffer): Partial<ViewerState> {
  let offset = 4 + new DataView(message).getUint32(0, true);
  const { arrays, ...sections } = JSON.parse(new TextDecoder().decode(message.slice(4, offset)));
  for (const [name, length] of arrays) {
    sections[name] = new Float32Array(message, offset, length);
    offset += 4 * length;
  }
  return sections;
}
