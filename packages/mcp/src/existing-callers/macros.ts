import { AgentMailError, fields, operations, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { briefSummary } from '../brief/summary.ts';
import { isJsonObject, type JsonObject } from '../json.ts';
import { capFor, withRoom } from '../results/cap.ts';
import { present } from '../results/present.ts';
import { shrink } from '../results/shrink.ts';
import { type Answer, type Call, invoke, type Tool } from '../tool.ts';
import { deliverInbox } from '../tools/inbox.ts';
import { operationTool, type ToolOverrides } from '../tools/operation-tool.ts';
import { reservationOverrides, reserve } from '../tools/reservations.ts';

const { name, program, model, task_description } = operations.register_agent.input.shape;
const joining = z.object({ agent_name: name, program, model, task_description, inbox_limit: fields.limit(10) });

const startSession = z.object({
  human_key: fields.projectKey,
  ...joining.shape,
  file_reservation_paths: fields.patterns.optional(),
  file_reservation_ttl_seconds: fields.durationSeconds.optional(),
  file_reservation_reason: fields.note.optional(),
});

const prepareThread = z.object({
  project_key: fields.projectKey,
  thread_id: fields.threadId,
  ...joining.shape,
  include_examples: z.boolean().default(true),
});

type Member = { project_key: string; agent_name: string };

/** Registers, takes the macro's own step, and fills what room is left with the inbox. */
async function join(
  project_key: string,
  { agent_name, program, model, task_description, inbox_limit }: z.output<typeof joining>,
  call: Call,
  step: (member: Member) => Promise<JsonObject>,
): Promise<Answer> {
  const registration = { project_key, name: agent_name, program, model, task_description };
  const agent = await invoke('register_agent', registration, call);
  const member = { project_key, agent_name: agent.name };
  try {
    const project = await invoke('read_project', { project_key }, call);
    const ownName = call.isScript && { agent_name: agent.name };
    const cap = capFor(call);
    const head = shrink(
      present({ project, agent, ...ownName, ...(await step(member)) }, call),
      withRoom(cap, cap.room / 2),
    );
    // Room is left for the notes, so that no row is cut after it has been stamped.
    const room = cap.room - cap.sizeOf(head) - 500;
    // The macro's own `thread_id` does not filter this mail, so a row that has the same is no echo.
    const input = { ...member, limit: inbox_limit };
    const { rows, notes } = await deliverInbox(input, { ...call, input }, withRoom(cap, room));
    const { has_more: _more, next_page, ...otherNotes } = notes;
    const more = next_page !== undefined && { next_page: `Call fetch_inbox with before_id ${rows.at(-1)?.id}.` };
    return { value: { ...head, inbox: rows, ...otherNotes, ...more } };
  } catch (error) {
    if (!(error instanceof AgentMailError)) throw error;
    throw new AgentMailError(error.code, `${error.message} You were registered as ${agent.name}; keep that name.`);
  }
}

function registeringMacro(overrides: ToolOverrides): Tool {
  const noticeFor = ({ agent }: JsonObject) => isJsonObject(agent) && agent.name;
  return operationTool('register_agent', { agentArgument: undefined, ownName: undefined, noticeFor, ...overrides });
}

export const macroTools = [
  registeringMacro({
    name: 'macro_start_session',
    description: 'Register, reserve any files given, and read your inbox.',
    listing: 'default',
    input: startSession,
    run(sent, call) {
      const input = validate(startSession, sent);
      const { file_reservation_paths: paths, file_reservation_ttl_seconds, file_reservation_reason } = input;
      const request = { paths, ttl_seconds: file_reservation_ttl_seconds, reason: file_reservation_reason };
      return join(input.human_key, input, call, async (member) => ({
        file_reservations: paths?.length
          ? await reserve({ ...member, ...request }, call)
          : { granted: [], conflicts: [] },
      }));
    },
  }),

  registeringMacro({
    name: 'macro_prepare_thread',
    description: "Register, get a thread's summary, and read your inbox, in one call.",
    listing: 'all',
    input: prepareThread,
    run(sent, call) {
      const input = validate(prepareThread, sent);
      const { project_key, thread_id, include_examples } = input;
      return join(project_key, input, call, async () => {
        const thread = await invoke('summarize_thread', { project_key, thread_id, include_examples }, call);
        return { thread: call.isBrief ? briefSummary(thread) : thread };
      });
    },
  }),

  operationTool('file_reservation_paths', {
    ...reservationOverrides.file_reservation_paths,
    name: 'macro_file_reservation_cycle',
    description: 'The same as file_reservation_paths. The reservation is kept until you release it or it expires.',
    listing: 'all',
  }),
];
