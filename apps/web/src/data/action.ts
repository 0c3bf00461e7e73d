import type { Input, OperationName, Output } from '@agent-mail/protocol';
import { useRef, useState } from 'react';
import { api } from './api.ts';
import { useProject } from './project.ts';
import { EVERYTHING, refresh } from './refresh.ts';

/** The keys of writes that have not succeeded. Trying one again reuses its key, in case only the answer was lost. */
const unconfirmed = new Map<string, string>();

// `randomUUID` is missing from pages served over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** A write by the person. `run` gives the result, or undefined with the reason in `error`. */
export function useAction() {
  const { project_key } = useProject();
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const underWay = useRef(false);

  async function run<Name extends OperationName>(
    name: Name,
    input: Omit<Input<Name>, 'project_key'>,
  ): Promise<Output<Name> | undefined> {
    if (underWay.current) return undefined;
    underWay.current = true;
    setState({ busy: true });
    const write = JSON.stringify([name, project_key, input]);
    const idempotencyKey = unconfirmed.get(write) ?? newKey();
    unconfirmed.set(write, idempotencyKey);
    try {
      const result = await api.call(name, { project_key, ...input }, { idempotencyKey });
      unconfirmed.delete(write);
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

  return { ...state, run };
}

export type Action = ReturnType<typeof useAction>;
