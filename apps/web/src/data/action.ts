import type { Input, OperationName, Output } from '@agent-mail/protocol';
import { useRef, useState } from 'react';
import { api } from './api.ts';
import { useProject } from './project.ts';
import { EVERYTHING, refresh } from './refresh.ts';

// `randomUUID` is missing from pages served over plain HTTP.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/**
 * A write by the person. `run` gives the result, or undefined with the reason in `error`. Trying a failed write again
 * reuses its key, in case only the answer was lost. A draft brings a key of its own, which outlives the form.
 */
export function useAction() {
  const { project_key } = useProject();
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const underWay = useRef(false);
  const unconfirmed = useRef<{ write: string; key: string }>(undefined);

  async function run<Name extends OperationName>(
    name: Name,
    input: Omit<Input<Name>, 'project_key'>,
    draftKey?: string,
  ): Promise<Output<Name> | undefined> {
    if (underWay.current) return undefined;
    underWay.current = true;
    setState({ busy: true });
    const write = JSON.stringify([name, project_key, input]);
    if (unconfirmed.current?.write !== write) unconfirmed.current = { write, key: newKey() };
    const idempotencyKey = draftKey ?? unconfirmed.current.key;
    try {
      const result = await api.call(name, { project_key, ...input }, { idempotencyKey });
      unconfirmed.current = undefined;
      setState({ busy: false });
      return result as Output<Name>;
    } catch (error) {
      setState({ busy: false, error });
      return undefined;
    } finally {
      underWay.current = false;
      refresh(project_key, EVERYTHING);
    }
  }

  return { ...state, run, clearError: () => setState(({ busy }) => ({ busy })) };
}

export type Action = ReturnType<typeof useAction>;
