import * as z from 'zod';
import * as field from '../fields.ts';
import { LIMITS } from '../limits.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import {
  Importance,
  InboxMessage,
  Message,
  MessageHeader,
  MessageWithReceipts,
  pageOf,
  Thread,
  warnings,
} from '../records.ts';

const Sent = MessageHeader.extend({ warnings });
const body = field.nonBlank(field.longText);

export const mailOperations = {
  send_message: declare({
    method: 'POST',
    path: `${P}/messages`,
    purpose:
      'Mail agents by name, "all" or "human". With none named, the thread gets it, else all. Mail yourself to keep notes.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'sender_name',
    input: z.strictObject({
      project_key: field.projectKey,
      sender_name: field.agentName,
      to: field.recipients.optional(),
      cc: field.recipients.optional(),
      bcc: field.recipients.optional(),
      subject: field.subject.optional(),
      body_md: body,
      thread_id: field.threadId.optional().describe('Any text, such as a ticket id'),
      topic: field.label.optional(),
      importance: Importance.default('normal'),
      ack_required: z.boolean().default(false),
    }),
    output: Sent,
  }),

  reply_message: declare({
    method: 'POST',
    path: `${P}/messages/{message_id}/replies`,
    purpose: "Reply to a message's sender, which acknowledges it.",
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'sender_name',
    input: z.strictObject({
      project_key: field.projectKey,
      message_id: field.id,
      sender_name: field.agentName,
      body_md: body,
      to: field.recipients.optional(),
      cc: field.recipients.optional(),
      subject: field.subject.optional(),
      importance: Importance.optional().describe("The original's by default"),
      ack_required: z.boolean().default(false),
    }),
    output: Sent,
  }),

  fetch_inbox: declare({
    method: 'GET',
    path: `${P}/agents/{agent_name}/inbox`,
    purpose:
      'Read your mail: newest first, or oldest first with new_only, after_id or since_ts. Do not poll: wait_seconds waits for new mail.',
    effect: 'read',
    access: 'read',
    tool: 'worker',
    target: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      limit: field.limit(20),
      include_bodies: z.boolean().default(true),
      urgent_only: z.boolean().default(false),
      unread_only: z.boolean().default(false),
      new_only: z.boolean().optional().describe('Not yet shown to you'),
      thread_id: field.threadId.optional(),
      topic: field.label.optional(),
      since_ts: field.instant.optional(),
      after_id: field.position.optional(),
      before_id: field.position.optional(),
      wait_seconds: field.waitSeconds.describe('Up to 50'),
    }),
    output: pageOf(InboxMessage).extend({
      order: z.enum(['newest_first', 'oldest_first']),
      newest_unread: InboxMessage.optional().describe('Given when a wait runs out'),
      warnings: warnings.optional(),
    }),
  }),

  list_acks_pending: declare({
    method: 'GET',
    path: `${P}/agents/{agent_name}/unacknowledged`,
    purpose: "The mail that awaits an agent's acknowledgement, newest first and without bodies. Stamps nothing.",
    effect: 'read',
    access: 'read',
    tool: 'none',
    target: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      limit: field.limit(20),
      before_id: field.position.optional(),
    }),
    output: pageOf(InboxMessage),
  }),

  read_mail_notice: declare({
    method: 'GET',
    path: `${P}/agents/{agent_name}/notice`,
    purpose: 'Say in one line what mail has not been delivered to an agent yet.',
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey, agent_name: field.agentName }),
    output: z.object({ undelivered_count: z.int(), mail_notice: z.string().nullable() }),
  }),

  update_receipts: declare({
    method: 'POST',
    path: `${P}/agents/{agent_name}/receipts`,
    purpose: 'Stamp messages as delivered, read or acknowledged. Each stamp is set once and implies the earlier ones.',
    effect: 'write',
    access: 'agent',
    tool: 'none',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      message_ids: field.ids,
      state: z.enum(['delivered', 'read', 'acknowledged']),
    }),
    output: z.object({ updated: z.int().describe('How many got the stamp now') }),
  }),

  read_message: declare({
    method: 'GET',
    path: `${P}/messages/{message_id}`,
    purpose: 'One message, with its receipts.',
    effect: 'read',
    access: 'read',
    tool: 'worker',
    input: z.strictObject({ project_key: field.projectKey, message_id: field.id }),
    output: MessageWithReceipts,
  }),

  search_messages: declare({
    method: 'GET',
    path: `${P}/messages`,
    purpose: 'Search mail, newest first.',
    effect: 'read',
    long: true,
    access: 'read',
    tool: 'worker',
    input: z.strictObject({
      project_key: field.projectKey,
      query: field.note.optional().describe('words "phrase" -word OR from: to: subject: thread: topic:'),
      limit: field.limit(20),
      before_id: field.position.optional(),
    }),
    output: pageOf(MessageHeader.extend({ snippet: z.string() })).extend({ warnings: warnings.optional() }),
  }),

  list_threads: declare({
    method: 'GET',
    path: `${P}/threads`,
    purpose: 'List threads by their last message, newest first. `before_id` is a `last_message_id`.',
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({
      project_key: field.projectKey,
      limit: field.limit(20),
      before_id: field.position.optional(),
    }),
    output: pageOf(Thread),
  }),

  read_thread: declare({
    method: 'GET',
    path: `${P}/threads/{thread_id}/messages`,
    purpose: 'Read a thread, oldest first. With before_id alone, what came just before.',
    effect: 'read',
    access: 'read',
    tool: 'worker',
    input: z.strictObject({
      project_key: field.projectKey,
      thread_id: field.threadId,
      limit: field.limit(20),
      after_id: field.position.optional(),
      before_id: field.position.optional(),
      include_receipts: z.boolean().default(false),
    }),
    output: pageOf(MessageWithReceipts.partial({ receipts: true })).extend({
      meant_thread_id: z
        .string()
        .optional()
        .describe('With no such thread: that of the message with this id, or the one in another case'),
      warnings: warnings.optional(),
    }),
  }),

  count_thread_messages: declare({
    method: 'GET',
    path: `${P}/threads/{thread_id}/count`,
    purpose: `Count a thread's messages, or those after one. It stops at ${LIMITS.countedMessages}, with \`has_more\`.`,
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({
      project_key: field.projectKey,
      thread_id: field.threadId,
      after_id: field.position.optional(),
    }),
    output: z.object({ count: z.int(), has_more: z.boolean() }),
  }),

  summarize_thread: declare({
    method: 'GET',
    path: `${P}/threads/{thread_id}/summary`,
    purpose: "Recall a thread's headings, bullets, open checkboxes and files.",
    effect: 'read',
    access: 'read',
    tool: 'worker',
    input: z.strictObject({
      project_key: field.projectKey,
      thread_id: field.threadId,
      include_examples: z.boolean().default(false).describe('The last three messages'),
    }),
    output: z.object({
      thread_id: z.string(),
      summary: z.object({
        participants: z.array(z.string()),
        total_messages: z.int(),
        key_points: z.array(z.string()),
        action_items: z.array(z.string()),
        files: z.array(z.string()),
      }),
      examples: z.array(Message),
      warnings: warnings.optional(),
    }),
  }),
};
