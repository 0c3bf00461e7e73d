import { randomBytes } from 'node:crypto';
import { operationEntries } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { expect } from 'vitest';

const CLOCKS = {
  agents: ['last_active_ts', 'state_ts'],
  reservations: ['created_ts', 'expires_ts', 'released_ts'],
  // Not `waiting_until`: a call that is waiting goes on doing so.
  interests: `created_ts expires_ts dependencies_ts turn_until holding_since left_ts due_ts deadlock_check_ts
    deadlock_told_ts`.split(/\s+/),
  tasks: ['lease_expires_ts', 'offer_since', 'offer_due_ts', 'returned_until'],
  attempts: ['started_ts', 'ended_ts', 'reviewed_ts', 'reopened_ts'],
  seekers: ['waiting_until', 'told_ts', 'unchecked_since'],
  messages: ['created_ts'],
  questions: ['expires_ts'],
  notifications: ['created_ts'],
  checkouts: ['reported_ts'],
  workplaces: ['used_ts'],
  merge_conflicts: ['since_ts'],
  handed_commits: ['handed_ts'],
  last_releases: ['released_ts'],
  unfinished_tasks: ['ended_ts'],
  idempotency_keys: ['created_ts'],
};

/** Moves a project's past back, which to the server is the same as that much time going by. */
export async function passTime(server, project_key, seconds) {
  const { id } = await server.services.projects.require(project_key);
  await server.services.writer.write(id, async (tx) => {
    for (const [table, columns] of Object.entries(CLOCKS)) {
      const moves = columns.map((column) => `${column} = ${column} - interval '${seconds} seconds'`);
      tx.queue(sql.raw(`update agent_mail.${table} set ${moves.join(', ')} where project_id = ${id}`));
    }
    tx.queue(sql`
      update agent_mail.progress set ts = ts - make_interval(secs => ${seconds})
      where agent_id in (select id from agent_mail.agents where project_id = ${id})`);
  });
}

/** A server's client bound to one project, with shorthands for the commonest calls. */
export function inProject(server, project_key) {
  const api = Object.fromEntries(
    operationEntries.map(([name]) => [
      name,
      (input, options) => server.client[name]({ project_key, ...input }, options),
    ]),
  );
  return {
    ...api,
    key: project_key,
    url: `${server.url}/v1/projects/${encodeURIComponent(project_key)}`,
    send: (sender_name, to, body_md, more) =>
      api.send_message({ sender_name, to: to && [to].flat(), body_md, ...more }),
    inbox: async (agent_name, more) => (await api.fetch_inbox({ agent_name, ...more })).items,
    reserve: (agent_name, paths, more) => api.file_reservation_paths({ agent_name, paths: [paths].flat(), ...more }),
    held: async (holder) => (await api.list_file_reservations({ holder })).items.map((row) => row.path_pattern),
    events: async (more) => (await api.read_events({ limit: 500, ...more })).events,
    passTime: (seconds) => passTime(server, project_key, seconds),
  };
}

/** A project of its own, with these agents registered. */
export async function newProject(server, ...names) {
  const project = inProject(server, `/srv/projects/${randomBytes(6).toString('hex')}`);
  await server.client.ensure_project({ human_key: project.key });
  for (const name of names) await project.register_agent({ name });
  return project;
}

/** The error of a call that must be refused with this code. */
export async function refusal(call, code) {
  const error = await call.then(
    (result) => expect.fail(`Expected ${code}, but got ${JSON.stringify(result)}`),
    (thrown) => thrown,
  );
  expect({ code: error.code, detail: error.message }).toEqual({ code, detail: error.message });
  return error;
}

/** Resolves once this many calls or streams are waiting on an in-process server. */
export const waitersReach = (server, count) => expect.poll(() => server.services.feed.subscriberCount).toBe(count);
