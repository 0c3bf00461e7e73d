import {
  AgentMailError,
  argumentsOf,
  fields,
  nameKey,
  operations,
  quote,
  readSearchQuery,
  validate,
} from '@agent-mail/protocol';
import * as z from 'zod';
import { AFTER_ID, BEFORE_ID, fitPage } from '../results/page.ts';
import { type Answer, type Call, invoke, type Tool } from '../tool.ts';
import { operationTool } from '../tools/operation-tool.ts';

const member = { project_key: fields.projectKey, agent_name: fields.agentName };

/** A tool that changes nothing and is no operation, so its input is validated here. */
function readingTool<Schema extends z.ZodObject>(
  name: string,
  description: string,
  input: Schema,
  run: (input: z.output<Schema>, call: Call) => Promise<Answer>,
): Tool {
  const agentArgument = 'agent_name' in input.shape ? 'agent_name' : undefined;
  return {
    name,
    description,
    listing: 'all',
    arguments: argumentsOf({ input }),
    readOnly: true,
    agentArgument,
    ownName: agentArgument,
    run: (sent, call) => run(validate(input, sent), call),
  };
}

/** The cheapest call that refuses an unknown agent. */
async function requireAgent(project_key: string, agent_name: string, call: Call): Promise<void> {
  await invoke('read_mail_notice', { project_key, agent_name }, call);
}

function topicQuery(topic: string): string {
  const query = [`topic:"${topic}"`, `topic:${topic}`].find((one) => readSearchQuery(one)[0]?.[0]?.text === topic);
  if (query) return query;
  throw new AgentMailError(
    'invalid_input',
    `A search cannot spell the topic ${quote(topic)}, because of its double quote. Use fetch_inbox with topic.`,
  );
}

export const furtherTools = [
  operationTool('list_projects', { input: operations.list_projects.input.pick({ limit: true, after_id: true }) }),

  operationTool('list_acks_pending', {
    async run(input, call) {
      const { items, has_more } = await invoke('list_acks_pending', input, call);
      return fitPage({ items: items.map((row) => ({ ...row, sender: row.from })), has_more }, BEFORE_ID, call);
    },
  }),

  readingTool(
    'fetch_topic',
    "A topic's messages with their bodies, newest first.",
    z.object({
      project_key: fields.projectKey,
      topic_name: fields.nonBlank(fields.label),
      limit: fields.limit(20),
      before_id: fields.position.optional(),
    }),
    async ({ topic_name, ...range }, call) => {
      const { project_key } = range;
      const found = await invoke('search_messages', { ...range, query: topicQuery(topic_name) }, call);
      const items = [];
      for (const { id } of found.items) {
        const { receipts: _receipts, ...message } = await invoke('read_message', { project_key, message_id: id }, call);
        items.push(message);
      }
      return fitPage({ items, has_more: found.has_more }, BEFORE_ID, call);
    },
  ),

  readingTool(
    'list_contacts',
    'The other agents of the project. You may write to any of them.',
    z.object({ ...member, after_id: fields.position.optional() }),
    async ({ agent_name, ...range }, call) => {
      await requireAgent(range.project_key, agent_name, call);
      const { items, has_more } = await invoke('list_agents', range, call);
      const others = items.filter(({ name }) => nameKey(name) !== nameKey(agent_name));
      return fitPage({ items: others, has_more }, AFTER_ID, call);
    },
  ),

  readingTool(
    'set_contact_policy',
    'Confirms the policy open or auto. There is no other: any agent of a project may write to any other.',
    z.object({ ...member, policy: fields.label }),
    async ({ project_key, agent_name, policy: sentPolicy }, call) => {
      const policy = sentPolicy.trim().toLowerCase();
      if (policy !== 'open' && policy !== 'auto') {
        throw new AgentMailError(
          'invalid_input',
          `The policy ${quote(sentPolicy)} cannot be kept: any agent of a project may write to any other. Use open or auto.`,
        );
      }
      await requireAgent(project_key, agent_name, call);
      return { value: { agent_name, policy } };
    },
  ),
];
