import { argumentsOf, NewTask } from '@agent-mail/protocol';
import { coerce, isAbsent } from '../input/coerce.ts';
import { isJsonObject } from '../json.ts';
import { capFor } from '../results/cap.ts';
import { invoke } from '../tool.ts';
import type { OverridesByOperation } from './operation-tool.ts';

const entryFields = new Map(argumentsOf({ input: NewTask }).map((field) => [field.name, field]));

/** An entry is forgiven what `create_task` is, but for an unknown field, which may be a misspelt dependency. */
function readEntry(entry: unknown): unknown {
  if (!isJsonObject(entry)) return entry;
  const given = Object.entries(entry).filter(([, value]) => !isAbsent(value));
  return Object.fromEntries(
    given.map(([name, value]) => {
      const field = entryFields.get(name);
      return [name, field ? coerce(value, field) : value];
    }),
  );
}

export const planOverrides: OverridesByOperation = {
  create_tasks: {
    async run(input, call) {
      const tasks = Array.isArray(input.tasks) ? input.tasks.map(readEntry) : input.tasks;
      const value = await invoke('create_tasks', { ...input, tasks }, call);
      const { room, sizeOf } = capFor(call);
      if (sizeOf(value) <= room) return { value };
      // The caller knows its keys. Without them, every id fits.
      const { tasks: made, ...others } = value;
      const existing = made.flatMap(({ id, created }) => (created ? [] : id));
      const note = 'The keys are left out for size. task_ids are in the order of your entries.';
      return { value: { ...others, task_ids: made.map(({ id }) => id), existing_task_ids: existing, note } };
    },
  },
};
