import { agentArgumentOf, argumentsOf } from '@agent-mail/protocol';
import { newProject } from './project.ts';

/** A project in which Ann has something for every operation to act on, and the arguments that name those things. */
export async function busyProject(server) {
  const project = await newProject(server, 'Ann', 'Bob');
  const { id } = await project.ask_question({ sender_name: 'Bob', to: ['Ann'], question: 'Why?' });
  await project.create_task({ agent_name: 'Ann', subject: 'work', paths: ['src'] });
  const { claim_token, granted } = await project.claim_task({ agent_name: 'Ann' });
  await project.request_shutdown({ sender_name: 'Bob' });
  const known = {
    project_key: project.key,
    human_key: project.key,
    name: 'Ann',
    message_id: id,
    question_id: id,
    message_ids: [id],
    claim_token,
    tasks: [{ subject: 'more work' }],
    file_reservation_id: granted[0].id,
  };
  return { project, known };
}

/** Arguments that get past validation: the known ones, and a plain value for any other that is required. */
export function soundInput(operation, known) {
  const plainValue = ({ name, type, itemType, values, schema }) => {
    if (name in known) return known[name];
    if (values) return values[0];
    if (type === 'array') return [itemType === 'string' ? 'Ann' : 1];
    if (name === 'before' || name.endsWith('_ts') || schema.format === 'date-time') return '2000-01-01';
    return { string: 'Ann', integer: 1, number: 0, boolean: false, object: {} }[type];
  };
  const needed = argumentsOf(operation).filter(({ name, required }) => required || name === agentArgumentOf(operation));
  return Object.fromEntries(needed.map((argument) => [argument.name, plainValue(argument)]));
}
