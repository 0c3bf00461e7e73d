import { sql } from 'drizzle-orm';
import { expect } from 'vitest';
import { Chain } from '../../apps/server/src/upkeep/backup/format.ts';
import { playStory } from '../fixtures/story.js';
import { inProject } from '../support/project.ts';

export const linesOf = (text) => text.trimEnd().split('\n');
export const recordsOf = (text) => linesOf(text).map((line) => JSON.parse(line));

/** An export less what differs between two of the same data: its time, and the sums that follow from that. */
export const contentOf = (text) => recordsOf(text).map(({ sum, exported_ts, ...content }) => content);
export const rowsIn = (text, table) => recordsOf(text).flatMap((line) => (line.table === table ? [line.row] : []));

/** The file with its records changed and its sums made right again. */
export function rewritten(text, change) {
  const chain = new Chain();
  const records = recordsOf(text).map(({ sum, ...content }) => content);
  return records.map((record) => chain.line(change(record) ?? record)).join('');
}

export async function exportOf(server, project_key) {
  const query = project_key ? `?${new URLSearchParams({ project_key })}` : '';
  const response = await fetch(`${server.url}/v1/export${query}`);
  expect(response.status).toBe(200);
  return response.text();
}

/** The result of an import, or its problem. */
export async function importInto(server, body, headers) {
  const request = { method: 'POST', headers: { 'content-type': 'application/x-ndjson', ...headers }, body };
  return (await fetch(`${server.url}/v1/import`, request)).json();
}

let stories = 0;
export async function storyProject(server) {
  const project = inProject(server, `/srv/story-${++stories}`);
  return { ...project, ...(await playStory(server.client, project.key)) };
}

export async function removeProject(project) {
  return project.delete_project({ confirm: (await project.read_project()).slug });
}

export const query = (server, text) => server.services.db.query(sql.raw(text));

export async function tableNames(server) {
  const rows = await query(server, `select tablename from pg_tables where schemaname = 'agent_mail' order by 1`);
  return rows.map(({ tablename }) => tablename);
}

/** The tables that have this text anywhere in a row. */
export async function tablesHolding(server, text) {
  const holding = [];
  for (const name of await tableNames(server)) {
    const found = await query(
      server,
      `select 1 as one from agent_mail.${name} t where t::text ilike '%${text}%' limit 1`,
    );
    if (found.length > 0) holding.push(name);
  }
  return holding;
}

/** Holds an export's running totals and references to its own rows. */
export function expectSound(text) {
  const [agents, deliveries, messages, threads, tasks, events, logs] =
    'agents deliveries messages threads tasks events project_logs'.split(' ').map((table) => rowsIn(text, table));
  for (const { id, unread_count, undelivered_count } of agents) {
    const lacking = (stamp) => deliveries.filter((copy) => copy.agent_id === id && !copy[stamp]).length;
    expect([unread_count, undelivered_count]).toEqual([lacking('read_ts'), lacking('delivered_ts')]);
  }
  for (const thread of threads) {
    const own = messages.filter((row) => row.project_id === thread.project_id && row.thread_id === thread.thread_id);
    expect(thread).toMatchObject({
      subject: own[0].subject,
      message_count: own.length,
      last_message_id: own.at(-1).id,
    });
  }
  expect(threads.reduce((sum, thread) => sum + thread.message_count, 0)).toBe(messages.length);
  for (const { project_id, cursor, pruned_cursor } of logs) {
    const own = (rows) => rows.filter((row) => row.project_id === project_id);
    const kept = Array.from({ length: cursor - pruned_cursor }, (_, index) => pruned_cursor + index + 1);
    expect(own(events).map((event) => event.cursor)).toEqual(kept);
    expect(own(tasks).map(({ id }) => id)).toEqual(
      expect.arrayContaining(own(tasks).flatMap((task) => task.depends_on)),
    );
  }
}
