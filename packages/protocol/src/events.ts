import * as z from 'zod';
import { HistoryCounts } from './operations/upkeep.ts';
import { AgentState, Importance, MessageKind, TaskStatus, time, Verdict } from './records.ts';

const names = z.array(z.string());
const message_id = z.int();
const task_id = z.int();

const nothing = z.record(z.string(), z.unknown());
const ofConflict = z.object({ checkout: z.string(), other: z.string().nullable() });
const ofQuestion = z.object({ question_id: z.int(), answer_message_id: z.int().nullable() });
const ofReservation = z.object({
  file_reservation_id: z.int(),
  path_pattern: z.string(),
  exclusive: z.boolean(),
  expires_ts: time,
  task_id: task_id.nullable(),
});
const ofLock = z.object({ lock_id: z.int(), lock: z.string(), exclusive: z.boolean(), expires_ts: time });
const ofRequest = z.object({ request_id: z.int() });

export const RequestEnd = z.enum(['met', 'freed', 'withdrawn', 'expired', 'retired', 'task_changed']);
export type RequestEnd = z.infer<typeof RequestEnd>;

/** What a request was for, and how long its agent waited. */
export const Waited = z.object({
  since_ts: time,
  seconds: z.number(),
  paths: z.array(z.string()).optional().describe('The first few'),
  lock: z.string().optional(),
  task_id: task_id.optional(),
});
export type Waited = z.infer<typeof Waited>;

export const RequeueCause = z.enum(['lease_expired', 'given_back', 'revoked', 'retired', 'reopened', 'sent_back']);
export type RequeueCause = z.infer<typeof RequeueCause>;

/** Every type of event, with its `data`. */
export const EVENT_DATA = {
  'project.created': z.object({ slug: z.string() }),
  'project.updated': z.object({ added_roots: z.array(z.string()) }),
  'project.pruned': HistoryCounts.extend({ before: time }),
  'project.deleted': nothing,
  'agent.registered': z.object({
    first_time: z.boolean(),
    role: z.string().nullable(),
    supervisor: z.string().nullable(),
  }),
  'agent.status': z.object({ state: AgentState, stage: z.string().nullable(), error_type: z.string().optional() }),
  'agent.stale': z.object({ last_active_ts: time }),
  'agent.retired': nothing,
  'message.sent': z.object({
    message_id,
    thread_id: z.string(),
    kind: MessageKind,
    importance: Importance,
    recipients: names,
  }),
  'message.read': z.object({ message_id }),
  'message.acknowledged': z.object({ message_id }),
  'message.redacted': z.object({ message_id, thread_id: z.string() }),
  'question.answered': ofQuestion,
  'question.withdrawn': ofQuestion,
  'question.defaulted': ofQuestion,
  'shutdown.answered': z.object({ message_id, accepted: z.boolean() }),
  'reservation.granted': ofReservation,
  'reservation.renewed': ofReservation,
  'reservation.released': ofReservation,
  'reservation.expired': ofReservation,
  'reservation.revoked': ofReservation.extend({ by: z.string().optional() }),
  'reservation.awaited': z.object({ paths: z.array(z.string()), holders: names }),
  'lock.granted': ofLock,
  'lock.renewed': ofLock,
  'lock.released': ofLock,
  'lock.expired': ofLock,
  'lock.revoked': ofLock.extend({ by: z.string().optional() }),
  'request.queued': ofRequest,
  'request.turn': ofRequest,
  'request.left': ofRequest,
  'request.deadlocked': z.object({ agents: names }),
  'request.ended': ofRequest.extend({ cause: RequestEnd, waited: Waited.optional() }),
  'checkout.changed': z.object({ checkouts: z.array(z.string()) }),
  'checkout.conflicted': ofConflict,
  'checkout.cleared': ofConflict,
  'task.created': z.object({ task_id, assignee: z.string().nullable(), role: z.string().nullable() }),
  'task.updated': z.object({ task_id, fields: z.array(z.string()) }),
  'task.ready': z.object({ task_id }),
  'task.offered': z.object({ task_id }),
  'task.claimed': z.object({ task_id, attempt: z.int(), lease_expires_ts: time }),
  'task.submitted': z.object({ task_id, reviewer: z.string() }),
  'task.reviewed': z.object({ task_id, verdict: Verdict }),
  'task.finished': z.object({ task_id, status: TaskStatus, cause: z.literal('lease_expired').optional() }),
  'task.merged': z.object({ task_id, commit: z.string() }),
  'task.redacted': z.object({ task_id }),
  'task.requeued': z.object({
    task_id,
    cause: RequeueCause,
    attempt: z.int(),
    by: z.string().optional().describe('Who reopened it'),
  }),
};

export type EventType = keyof typeof EVENT_DATA;
export type EventData<Type extends EventType> = z.infer<(typeof EVENT_DATA)[Type]>;

export const EVENT_TYPES = Object.keys(EVENT_DATA) as EventType[];

/** Testing `type` narrows `data`. A field that the type does not declare may be read too, and is `unknown`. */
export type ProjectEvent = {
  [Type in EventType]: {
    cursor: number;
    type: Type;
    agent_name: string | null;
    ts: string;
    data: EventData<Type> & Record<string, unknown>;
  };
}[EventType];

export const ProjectEvent = z.union(
  EVENT_TYPES.map((type) =>
    z.object({
      cursor: z.int(),
      type: z.literal(type),
      agent_name: z.string().nullable(),
      ts: time,
      data: EVENT_DATA[type],
    }),
  ),
) as z.ZodType<ProjectEvent>;
