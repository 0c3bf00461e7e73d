export type WorkerState =
  'starting' | 'running' | 'waiting_for_instructions' | 'completed' | 'failed' | 'cancelled' | 'interrupted';

export type EndState = Exclude<WorkerState, 'starting' | 'running' | 'waiting_for_instructions'>;

export function hasEnded(state: WorkerState): state is EndState {
  return state !== 'starting' && state !== 'running' && state !== 'waiting_for_instructions';
}

/** From the least to the most. */
export const PERMISSIONS = ['default', 'edit', 'full'] as const;
export type Permissions = (typeof PERMISSIONS)[number];

/** What the person who started the runner chose, as far as a keeper needs it. */
export interface Launch {
  program: string;
  permissions: Permissions;
  heartbeat_sec: number;
}

export interface WorkspaceLocation {
  /** The directory that the caller named. It decides which runners may see the worker. */
  source: string;
  /** Where the provider runs. */
  workspace: string;
  /** The worktree that the runner makes for it. */
  worktree?: string;
  branch?: string;
  base_commit?: string;
}

export interface Answer {
  message_id: number;
  /** An agent or `human`; null for a caller of the runner that gave no name. */
  from: string | null;
  text: string;
  /** Nobody answered in time, and `text` is the service's mail about that. */
  is_default?: true;
}

/** A question that is open, or whose answer the worker has yet to be given. */
export interface Question {
  question_id: number;
  question: string;
  to: string[];
  options?: string[];
  answer?: Answer;
}

/** A process, told apart from a later one with the same id by its start. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

export interface WorkerRecord extends WorkspaceLocation {
  worker_id: string;
  created_ts: string;
  /** The first words of the task. */
  title: string;
  provider: string;
  model?: string;
  effort?: string;
  timeout_sec: number;
  launch: Launch;

  url: string;
  project_key: string;
  supervisor?: string;
  /** Where the project's events stood when the worker was last given an instruction. */
  service_cursor: number;
  /** Where the runner's event log stood before the worker's first event. */
  first_cursor: number;

  state: WorkerState;
  turn: number;
  /** The follow-up that the next turn is to carry. */
  followup?: string;
  /** The provider's own id of the conversation. */
  conversation?: string;
  /** A turn has been started with the task. */
  briefed?: boolean;
  keeper_pid?: number;
  process?: ProcessIdentity;
  questions: Question[];
  error?: string;
  warnings: string[];
  /** The service has yet to hear how the worker ended. */
  unreported?: boolean;
}
