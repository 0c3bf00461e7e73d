import { followEvents } from '@agent-mail/client';
import { PAUSED, type ProjectEvent } from '@agent-mail/protocol';
import { print, warn } from '../output/print.ts';
import { safeJson } from '../output/safe-text.ts';
import { type CommonOptions, openSession } from './session.ts';

function eventLine({ cursor, ts, type, agent_name, data }: ProjectEvent): string {
  const facts = Object.entries(data).flatMap(([name, value]) =>
    value === null ? [] : `${name}=${value === PAUSED ? 'paused' : safeJson(value)}`,
  );
  return [cursor, `${ts.slice(0, 19)}Z`, type.padEnd(20), agent_name ?? '-', facts.join(' ')].join('  ').trimEnd();
}

export async function runTail(options: CommonOptions & { after?: number; type?: string[] }): Promise<void> {
  const { client, address, project_key } = await openSession(options);
  const { type: types } = options;
  const [{ slug }, { cursor }] = await Promise.all([
    client.read_project({ project_key }),
    client.project_status({ project_key }),
  ]);
  const after = options.after ?? cursor;
  // The stream has no filter, so this call is what refuses a misspelt type.
  if (types) await client.read_events({ project_key, after, types, limit: 1 });
  const isWanted = ({ type }: ProjectEvent) =>
    !types || types.includes(type) || types.includes(type.replace(/\..*/, '.*'));

  let last: string | undefined;
  function onConnection(state: 'open' | 'lost'): void {
    if (state !== last) warn(state === 'open' ? `Following ${slug}.` : 'The connection is lost; reconnecting.');
    last = state;
  }
  for await (const event of followEvents({ ...address, project_key: slug, after, onConnection })) {
    if (isWanted(event)) print(options.json ? safeJson(event) : eventLine(event));
  }
}
