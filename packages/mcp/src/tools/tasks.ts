import { AgentMailError, argumentsOf, operations, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { type JsonObject, without } from '../json.ts';
import { LONG_TASK_FIELDS } from '../results/cut-record.ts';
import { invoke } from '../tool.ts';
import type { OverridesByOperation } from './operation-tool.ts';
import { offsetField, textFromOffset } from './text-from-offset.ts';

const textWindow = z.object({ field: z.enum(LONG_TASK_FIELDS).optional(), offset: offsetField });

// Null and "" mean "left out" to a tool, so unsetting a field needs a spelling of its own.
const nullableFields = argumentsOf(operations.update_task).flatMap(({ name, nullable }) => (nullable ? [name] : []));
const clearing = z.object({ clear: z.array(z.enum(nullableFields)).optional().describe('Fields to unset') });

/** A task or an attempt with just one of its long fields, from `offset` on. */
function windowOn(record: JsonObject, field: string, offset: number): JsonObject {
  const whole = record[field];
  const text = whole && textFromOffset(typeof whole === 'string' ? whole : JSON.stringify(whole), offset);
  return { ...without(record, ...LONG_TASK_FIELDS), [field]: text, offset };
}

export const taskOverrides: OverridesByOperation = {
  claim_task: { restrictedBy: ['task_id'] },

  finish_task: { noticeFor: ({ agent_name }) => agent_name },

  read_task: {
    input: operations.read_task.input.extend(textWindow.shape),
    async run({ field: sentField, offset: sentOffset, ...input }, call) {
      const { field, offset = 0 } = validate(textWindow, { field: sentField, offset: sentOffset });
      if (offset > 0 && !field) {
        throw new AgentMailError('invalid_input', `offset needs a field; add one of ${LONG_TASK_FIELDS.join(', ')}.`);
      }
      const { task, attempts } = await invoke('read_task', input, call);
      if (!field) return { value: { task, attempts: attempts.map((attempt) => ({ task_id: task.id, ...attempt })) } };
      if (input.attempt === undefined || field === 'description')
        return { value: { task: windowOn(task, field, offset) } };
      const attempt = attempts.find(({ number }) => number === Number(input.attempt));
      if (!attempt)
        throw new AgentMailError('invalid_input', `Task ${task.id} has no such attempt; leave attempt out.`);
      return { value: { attempt: { task_id: task.id, ...windowOn(attempt, field, offset) } } };
    },
  },

  update_task: {
    input: operations.update_task.input.extend(clearing.shape),
    async run({ clear: sentClear, ...input }, call) {
      const { clear = [] } = validate(clearing, { clear: sentClear });
      const both = clear.find((name) => input[name] !== undefined);
      if (both) throw new AgentMailError('invalid_input', `${both} is both given and in clear; keep one of the two.`);
      const unset = Object.fromEntries(clear.map((name) => [name, null]));
      return { value: await invoke('update_task', { ...input, ...unset }, call) };
    },
  },
};
