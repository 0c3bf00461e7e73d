import { setTimeout as delay } from 'node:timers/promises';
import { followEvents } from '@agent-mail/client';
import { expect, onTestFinished } from 'vitest';
import { newProject } from '../support/project.ts';
import { isForgotten, READER, TURNS } from './agents.ts';
import { History } from './history.ts';
import { seeded } from './random.ts';

const AGENTS = 8;
const PAGE = 500;

/** Pages on from the last row, through each server in turn, as a script would. */
async function* poll(servers, signal, fetchAfter) {
  let last;
  for (let turn = 0; !signal.aborted; turn++) {
    const rows = await fetchAfter(servers[turn % servers.length].client, last).catch((error) => {
      if (error.code !== 'unavailable' && !signal.aborted) throw error;
      return delay(50, []);
    });
    last = rows.at(-1) ?? last;
    yield* rows;
  }
}

function startFollowers(servers, project_key, signal) {
  const page = { project_key, limit: PAGE, wait_seconds: 1 };
  const events = async (client, last) =>
    (await client.read_events({ ...page, after: last?.cursor }, { signal })).events;
  const mail = async (client, last) =>
    (await client.fetch_inbox({ ...page, agent_name: READER, after_id: last?.id ?? 0 }, { signal })).items;
  const sources = [
    ...servers.map(({ url }, n) => [`WebSocket ${n + 1}`, 'events', followEvents({ url, project_key, signal })]),
    ['read_events', 'events', poll(servers, signal, events)],
    ['fetch_inbox', 'inbox', poll(servers, signal, mail)],
  ];
  return sources.map(([name, follows, rows]) => {
    const follower = { name, follows, seen: [] };
    const follow = async () => {
      for await (const row of rows) follower.seen.push(row);
    };
    follow().catch((error) => {
      follower.failure = error.message;
    });
    return follower;
  });
}

export async function readAll(fetchAfter) {
  const rows = [];
  for (let more = true; more; ) {
    const { items, events, has_more } = await fetchAfter(rows.at(-1));
    rows.push(...(items ?? events));
    more = has_more;
  }
  return rows;
}

async function readState(project, names) {
  const list = (operation, input) =>
    readAll((last) => project[operation]({ ...input, limit: PAGE, after_id: last?.id ?? 0 }));
  const inboxes = {};
  for (const agent_name of names) inboxes[agent_name] = await list('fetch_inbox', { agent_name });
  return {
    inboxes,
    messages: await readAll((last) => project.search_messages({ limit: PAGE, before_id: last?.id })),
    reservations: await list('list_file_reservations', { active_only: false }),
    tasks: await list('list_tasks'),
    events: await readAll((last) => project.read_events({ limit: PAGE, after: last?.cursor })),
  };
}

/** Once the agents have stopped, only the sweeper changes anything: it ends the forgotten reservations, and sends mail. */
async function readStillState(project, names) {
  const eventsOf = (type) =>
    readAll((last) => project.read_events({ types: [type], limit: PAGE, after: last?.cursor }));
  const forgotten = (await eventsOf('reservation.granted')).filter(({ data }) => isForgotten(data.path_pattern));
  await expect
    .poll(async () => (await eventsOf('reservation.expired')).length)
    .toBeGreaterThanOrEqual(forgotten.length);
  // The state takes many calls to read, so mail that came meanwhile would be among its events and not its messages.
  const cursor = async () => (await project.project_status()).cursor;
  for (;;) {
    const before = await cursor();
    const state = await readState(project, names);
    if ((await cursor()) === before) return state;
  }
}

/** Starts agents and followers on a new project. `finish` stops them and gives the record that the checker judges. */
export async function startTraffic(servers, seed) {
  const agents = Array.from({ length: AGENTS }, (_, n) => ({ name: `agent-${n}`, home: n % servers.length }));
  const names = [READER, ...agents.map(({ name }) => name)];
  const project = await newProject(servers[0], ...names);
  const history = new History(servers, project.key);
  const following = new AbortController();
  const followers = startFollowers(servers, project.key, following.signal);
  let working = true;
  onTestFinished(() => {
    working = false;
    history.end();
    following.abort();
  });

  const work = agents.map(async (agent) => {
    const random = seeded(`${seed} ${agent.name}`);
    const call = (...what) => history.call(agent, ...what);
    for (let n = 0; working; n++) await random.pick(TURNS)({ agent, call, random, tag: `${agent.name}-${n}` });
  });

  async function finish({ awaitFollowers = true } = {}) {
    working = false;
    await Promise.all(work);
    const state = await readStillState(project, names);

    const ends = { events: state.events.at(-1).cursor, inbox: state.inboxes[READER].at(-1).id };
    const isBehind = ({ follows, seen, failure }) =>
      !failure && !((seen.at(-1)?.cursor ?? seen.at(-1)?.id) >= ends[follows]);
    if (awaitFollowers)
      await expect.poll(() => followers.filter(isBehind).map(({ name }) => name), { timeout: 90_000 }).toEqual([]);
    following.abort();
    return { calls: history.calls, followers, state, deaths: servers.flatMap(({ deaths }) => deaths) };
  }

  return { history, finish };
}
