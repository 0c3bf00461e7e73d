import * as z from 'zod';
import * as field from '../fields.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import { Lock } from '../queue-records.ts';
import { Agent, Message, Progress, pageOf, questionTimeout, Reservation, Task, warnings } from '../records.ts';

export const agentOperations = {
  register_agent: declare({
    method: 'POST',
    path: `${P}/agents`,
    purpose: 'Join a project; call this first, and keep the name. Repeat it to update.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'name',
    input: z.strictObject({
      project_key: field.projectKey,
      name: field.newAgentName.optional().describe('Made up if left out'),
      program: field.text(200).optional(),
      model: field.text(200).optional(),
      task_description: field.note.optional(),
      role: field.label.nullable().optional().describe('You can claim tasks of this role'),
      supervisor: field.agentName.nullable().optional().describe('Mailed if you block, finish or go silent'),
    }),
    output: Agent.extend({ project_created: z.boolean(), warnings }),
  }),

  list_agents: declare({
    method: 'GET',
    path: `${P}/agents`,
    purpose: 'List the agents.',
    effect: 'read',
    access: 'read',
    tool: 'worker',
    input: z.strictObject({
      project_key: field.projectKey,
      include_retired: z.boolean().default(false),
      limit: field.limit(500),
      after_id: field.position.optional(),
    }),
    output: pageOf(Agent),
  }),

  whois: declare({
    method: 'GET',
    path: `${P}/agents/{agent_name}`,
    purpose:
      'What an agent holds, with claim tokens, open questions and progress. Call it on yourself after losing context.',
    effect: 'read',
    access: 'read',
    tool: 'worker',
    input: z.strictObject({ project_key: field.projectKey, agent_name: field.agentName }),
    output: Agent.extend({
      reservations: z.array(Reservation),
      locks: z.array(Lock).optional(),
      tasks: z.array(Task.extend({ claim_token: z.string().optional() })),
      reviews: z
        .array(Task.pick({ id: true, subject: true }))
        .optional()
        .describe('The tasks that wait for its review'),
      open_questions: z
        .array(Message.extend({ question_id: z.int(), ...questionTimeout, truncated: z.boolean().optional() }))
        .describe('Asked by the agent, or of it'),
      progress: z.array(Progress).describe('The latest 500 entries, oldest first'),
      longest_gap_seconds: z.number().nullable(),
    }),
  }),

  end_session: declare({
    method: 'POST',
    path: `${P}/agents/{agent_name}/session-end`,
    purpose:
      "Say that a host's session has ended. The agent's automatic reservations end, and its supervisor is mailed if it holds more.",
    effect: 'write',
    access: 'agent',
    tool: 'none',
    target: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      retire: z.boolean().default(false).describe('Retire the agent if it then holds nothing'),
    }),
    output: z.object({ still_held: z.int().describe('Tasks, and reservations that are not automatic') }),
  }),

  retire_agent: declare({
    method: 'POST',
    path: `${P}/agents/{agent_name}/retire`,
    purpose: 'Retire an agent, freeing its files and tasks. Registering again brings it back.',
    effect: 'write',
    destructive: true,
    access: 'agent',
    tool: 'default',
    target: 'agent_name',
    input: z.strictObject({ project_key: field.projectKey, agent_name: field.agentName }),
    output: Agent,
  }),
};
