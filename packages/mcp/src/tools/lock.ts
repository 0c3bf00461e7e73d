import { operations, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { invoke } from '../tool.ts';
import { operationTool } from './operation-tool.ts';
import { conflictIn } from './reservations.ts';

const releasing = z.object({ release: z.boolean().optional() });

/** One tool both takes and releases, since hosts limit how many there may be. `run` is for programs alone. */
export const lockTool = operationTool('acquire_lock', {
  name: 'named_lock',
  description:
    'Take or extend a lock on what is no file: a build, a port, a merge. Go on only if held is true. End it with release.',
  listing: 'worker',
  input: operations.acquire_lock.input.omit({ run: true }).extend(releasing.shape),
  async run({ release, ...input }, call) {
    if (validate(releasing, { release }).release) {
      const { project_key, agent_name, lock } = input;
      return { value: { held: false, ...(await invoke('release_lock', { project_key, agent_name, lock }, call)) } };
    }
    try {
      return { value: { held: true, ...(await invoke('acquire_lock', input, call)) } };
    } catch (error) {
      const { facts, message } = conflictIn(error);
      return { value: { held: false, ...facts, next_step: message } };
    }
  },
});
