// What a call of one of our own tools says about its caller.
import { type Json, objectOf, parsedOrNothing, textOf } from '../json.ts';
import type { McpCall } from './event.ts';

const REGISTERING = ['register_agent', 'macro_start_session', 'macro_prepare_thread'];
/** Tools whose `sender_name` or `agent_name` is the caller. */
export const ACTING = [
  'send_message',
  'reply_message',
  'mark_message_read',
  'acknowledge_message',
  'file_reservation_paths',
  'macro_file_reservation_cycle',
  'renew_file_reservations',
  'release_file_reservations',
  'force_release_file_reservation',
  'named_lock',
  'acquire_build_slot',
  'renew_build_slot',
  'release_build_slot',
  'create_task',
  'create_tasks',
  'update_task',
  'claim_task',
  'review_task',
  'report_status',
  'ask_question',
  'answer_question',
  'request_shutdown',
  'acknowledge_shutdown',
];

export const projectIn = ({ input }: McpCall) =>
  textOf(input.project_key) ?? textOf(input.human_key) ?? textOf(input.project_root);

export const isOurServer = ({ server = '' }: McpCall) => /agent[-_]?mail/i.test(server);

export const isActing = ({ name }: McpCall) => ACTING.includes(name);

export const isRegistering = ({ name }: McpCall) => REGISTERING.includes(name);

/** These are about the caller only while it has no name, since a lead also registers its workers and reads their mail. */
export const mayBeAboutCaller = (call: McpCall) =>
  isRegistering(call) || (call.name === 'fetch_inbox' && String(call.input.peek) !== 'true');

/** Users name the server as they like, and another server may have a send_message too. Cursor names none. */
export const isOurCall = (call: McpCall) =>
  isOurServer(call) || projectIn(call) !== undefined || (!call.server && (isActing(call) || mayBeAboutCaller(call)));

/** A tool's result, which hosts pass on as JSON text, as content blocks, or as the whole MCP result. */
function resultOf(response: unknown): Json {
  if (typeof response === 'string') return resultOf(parsedOrNothing(response));
  if (Array.isArray(response)) return resultOf(objectOf(response[0]).text);
  const { structuredContent, content } = objectOf(response);
  return (structuredContent ?? content) ? resultOf(structuredContent ?? content) : objectOf(response);
}

/** The agent that the call names, or that it has registered. */
export function agentIn({ name, input, result }: McpCall): string | undefined {
  const given = textOf(input.sender_name) ?? textOf(input.agent_name);
  if (!REGISTERING.includes(name)) return given;
  const registered = resultOf(result);
  return textOf(objectOf(registered.agent ?? registered).name) ?? textOf(input.name) ?? given;
}
