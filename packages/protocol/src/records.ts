import * as z from 'zod';

export const time = z.string().meta({ format: 'date-time' });
const names = z.array(z.string());

export const warnings = z.array(z.string());

export const pageOf = <Item extends z.ZodType>(item: Item) => z.object({ items: z.array(item), has_more: z.boolean() });
export interface Page<Item> {
  items: Item[];
  has_more: boolean;
}

export const Project = z.object({
  id: z.int(),
  slug: z.string(),
  human_key: z.string(),
  roots: z.array(z.string()),
  created_ts: time,
});
export type Project = z.infer<typeof Project>;

export const AgentState = z.enum(['idle', 'in_progress', 'blocked', 'hil', 'completed', 'failed']);
export type AgentState = z.infer<typeof AgentState>;

export const Liveness = z.enum(['active', 'stale', 'retired']);
export type Liveness = z.infer<typeof Liveness>;

export const Agent = z.object({
  id: z.int(),
  name: z.string(),
  program: z.string(),
  model: z.string(),
  task_description: z.string(),
  role: z.string().nullable(),
  supervisor: z.string().nullable(),
  state: AgentState,
  reason: z.string().nullable(),
  error: z.string().optional().describe('While its state is failed'),
  stage: z.string().nullable(),
  turn_count: z.int().nullable(),
  task_id: z.int().nullable().describe('The task that it holds; the oldest, if it holds several'),
  liveness: Liveness,
  unread_count: z.int(),
  inception_ts: time,
  last_active_ts: time,
});
export type Agent = z.infer<typeof Agent>;

export const Importance = z.enum(['low', 'normal', 'high', 'urgent']);
export type Importance = z.infer<typeof Importance>;

export const MessageKind = z.enum(['note', 'question', 'answer', 'shutdown', 'system']);
export type MessageKind = z.infer<typeof MessageKind>;

export const Message = z.object({
  id: z.int(),
  thread_id: z.string(),
  topic: z.string().nullable(),
  kind: MessageKind,
  from: z.string(),
  to: names,
  cc: names,
  subject: z.string(),
  body_md: z.string(),
  importance: Importance,
  ack_required: z.boolean(),
  reply_to: z.int().nullable(),
  created_ts: time,
  options: z.array(z.string()).optional().describe('The suggested answers of a question'),
  is_default: z.literal(true).optional().describe("An answer that nobody gave: the question's own default"),
});
export type Message = z.infer<typeof Message>;

export const MessageHeader = Message.omit({ body_md: true });
export type MessageHeader = z.infer<typeof MessageHeader>;

const stamps = { delivered_ts: time.nullable(), read_ts: time.nullable(), ack_ts: time.nullable() };

export const InboxMessage = Message.partial({ body_md: true }).extend(stamps);
export type InboxMessage = z.infer<typeof InboxMessage>;

export const Receipt = z.object({
  agent_name: z.string(),
  ...stamps,
  accepted: z.boolean().optional().describe('The answer to a shutdown request'),
  reason: z.string().nullable().optional(),
});
export type Receipt = z.infer<typeof Receipt>;

/** The fields of a question that has a timeout. */
export const questionTimeout = {
  expires_ts: time.optional().describe('When the asker gets default_answer, unless it has an answer'),
  default_answer: z.string().optional(),
};

export const QuestionState = z.object({
  status: z.enum(['open', 'answered', 'withdrawn', 'defaulted']),
  answer_message_id: z.int().nullable(),
  ...questionTimeout,
});
export type QuestionState = z.infer<typeof QuestionState>;

export const MessageWithReceipts = Message.extend({ receipts: z.array(Receipt), question: QuestionState.optional() });
export type MessageWithReceipts = z.infer<typeof MessageWithReceipts>;

export const Thread = z.object({
  thread_id: z.string(),
  subject: z.string(),
  participants: names,
  message_count: z.int(),
  last_message_id: z.int(),
  last_ts: time,
});
export type Thread = z.infer<typeof Thread>;

export const Reservation = z.object({
  id: z.int(),
  agent_name: z.string(),
  path_pattern: z.string(),
  requested_pattern: z.string(),
  also_covers: z.array(z.string()).optional().describe('What the path reaches through symlinks'),
  exclusive: z.boolean(),
  reason: z.string(),
  task_id: z.int().nullable(),
  created_ts: time,
  expires_ts: time,
  released_ts: time.nullable(),
});
export type Reservation = z.infer<typeof Reservation>;

export const Conflict = z.object({
  path: z.string(),
  holders: z.array(
    Reservation.extend({
      example: z.string(),
      liveness: Liveness,
      waiting: z.literal(true).optional().describe('It holds nothing, but its wait comes first. id is its request_id'),
      project_key: z
        .string()
        .optional()
        .describe('Set if it is held in a project whose folder lies in or around this one'),
    }),
  ),
});
export type Conflict = z.infer<typeof Conflict>;

export const Handover = z.object({
  agent_name: z.string(),
  path_pattern: z.string(),
  reason: z.string(),
  note: z.string().nullable(),
  commit: z.string().nullable(),
  branch: z.string().optional(),
  released_ts: time,
});
export type Handover = z.infer<typeof Handover>;

export const TaskStatus = z.enum(['pending', 'in_progress', 'in_review', 'completed', 'failed', 'cancelled']);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const ReadyWhen = z.enum(['completed', 'finished']);
export type ReadyWhen = z.infer<typeof ReadyWhen>;

export const WaitsFor = z.object({
  code: z.enum(['dependencies', 'files', 'assignee']).describe('The first of these that applies'),
  task_ids: z.array(z.int()).optional().describe('The first few dependencies that are not met'),
  paths: z.array(z.string()).optional().describe('The first few of its paths that are held'),
  agents: names.optional().describe('Who holds those paths, or the assignee'),
  detail: z.string().describe('The same in words, to follow "waits for"'),
});
export type WaitsFor = z.infer<typeof WaitsFor>;

export const Task = z.object({
  id: z.int(),
  key: z.string().nullable(),
  subject: z.string(),
  description: z.string(),
  status: TaskStatus,
  ready: z.boolean(),
  priority: z.int(),
  creator: z.string(),
  assignee: z.string().nullable(),
  reviewer: z.string().nullable(),
  pinned: z.boolean(),
  role: z.string().nullable(),
  depends_on: z.array(z.int()),
  ready_when: ReadyWhen,
  paths: z.array(z.string()),
  thread_id: z.string().nullable(),
  owner: z.string().nullable(),
  attempt: z.int(),
  max_attempts: z.int(),
  lease_expires_ts: time.nullable(),
  result: z.string().nullable(),
  error: z.string().nullable(),
  evidence: z.record(z.string(), z.unknown()).nullable(),
  created_ts: time,
  updated_ts: time,
  note: z.string().optional().describe('Why it was sent back or reopened, until it is completed again'),
  waits_for: WaitsFor.optional().describe('On a pending task that is not free for anyone to claim'),
  commit: z.string().optional().describe('Handed over when its owner completed it'),
  branch: z.string().optional(),
  merged: z.boolean().optional().describe('Whether commit has reached the base branch, where that is known'),
  truncated: z.boolean().optional().describe('Long texts were shortened; read_task gives them whole'),
});
export type Task = z.infer<typeof Task>;

export const Verdict = z.enum(['approve', 'send_back']);
export type Verdict = z.infer<typeof Verdict>;

export const AttemptOutcome = z.enum([
  'completed',
  'failed',
  'given_back',
  'lease_expired',
  'revoked',
  'retired',
  'taken_back',
  'cancelled',
  'done_elsewhere',
]);
export type AttemptOutcome = z.infer<typeof AttemptOutcome>;

const decision = { by: z.string(), note: z.string().nullable(), ts: time };

export const Attempt = z.object({
  number: z.int().describe('From 1, and never reset'),
  agent_name: z.string(),
  started_ts: time.nullable().describe('Null where it is not known'),
  ended_ts: time.nullable(),
  outcome: AttemptOutcome.nullable().describe('Null while it runs'),
  result: z.string().nullable(),
  error: z.string().nullable(),
  evidence: z.record(z.string(), z.unknown()).nullable(),
  commit: z.string().optional(),
  branch: z.string().optional(),
  review: z.object({ verdict: Verdict, ...decision }).optional(),
  reopened: z.object(decision).optional(),
});
export type Attempt = z.infer<typeof Attempt>;

export const Progress = z.object({
  ts: time,
  stage: z.string().nullable(),
  error_type: z.string().nullable(),
  error: z.string().nullable(),
  task_id: z.int().nullable(),
});
export type Progress = z.infer<typeof Progress>;

/** A request that one agent shut down, with its answer so far. */
export const ShutdownRequest = z.object({
  agent_name: z.string(),
  from: z.string(),
  message_id: z.int(),
  thread_id: z.string(),
  created_ts: time,
  accepted: z.boolean().nullable(),
  reason: z.string().nullable().describe('Given with the answer'),
});
export type ShutdownRequest = z.infer<typeof ShutdownRequest>;

export const Attention = z.object({
  kind: z.enum([
    'blocked',
    'hil',
    'question',
    'stale',
    'agent_failed',
    'overdue_ack',
    'task_failed',
    'task_unclaimable',
    'review',
    'merge_conflict',
    'deadlock',
    'starved',
  ]),
  agent_name: z.string(),
  detail: z.string(),
  since_ts: time,
  question_id: z.int().optional(),
  message_id: z.int().optional(),
  task_id: z.int().optional(),
  thread_id: z.string().optional(),
  to: names.optional().describe('Who can answer the question, or review the task'),
  options: z.array(z.string()).optional(),
  ...questionTimeout,
  request_id: z.int().optional(),
  cycle: names.optional().describe('Each waits for the next, and the last for the first'),
  branches: z.array(z.string()).optional(),
  paths: z.array(z.string()).optional(),
});
export type Attention = z.infer<typeof Attention>;

/** From the weakest to the strongest: each may do all that those before it may. */
export const Scope = z.enum(['read', 'agent', 'project', 'human', 'admin']);
export type Scope = z.infer<typeof Scope>;

export const scopeCovers = (held: Scope, needed: Scope) => Scope.options.indexOf(held) >= Scope.options.indexOf(needed);

export const Token = z.object({
  id: z.int(),
  scope: Scope,
  project_key: z.string().nullable(),
  agent_name: z.string().nullable(),
  created_ts: time,
});
export type Token = z.infer<typeof Token>;

export const WhyNoTask = z.object({
  code: z.enum(['files_held', 'dependencies', 'for_others', 'in_progress', 'in_review', 'all_done', 'no_tasks']),
  task_ids: z
    .array(z.int())
    .optional()
    .describe('The first few tasks that are held, awaited, pending, in progress, in review or failed'),
  holders: z.array(z.string()).optional().describe('Whose files hold those tasks up'),
  detail: z.string().describe('The same in words, with the next step'),
});
export type WhyNoTask = z.infer<typeof WhyNoTask>;
