import { expect } from 'vitest';
import { useServer } from '../support/server.ts';
import { isBrief, joinAs, testEachTransport } from './team.ts';

const server = useServer();
const EPIC = 'bd-7';
const TRACKS = [
  { name: 'BlueLake', scope: 'src/api', beads: ['bd-7.1', 'bd-7.2'] },
  { name: 'GreenCastle', scope: 'src/web', beads: ['bd-7.3', 'bd-7.4'] },
  { name: 'RedStone', scope: 'src/db', beads: ['bd-7.5', 'bd-7.6'] },
];

async function workOnBead(worker, { name, scope }, bead) {
  const thread_id = `track:${name}:${EPIC}`;
  const me = await worker('register_agent', { program: 'amp', model: 'any', task_description: bead });
  const memory = await worker('summarize_thread', { thread_id, include_examples: true });
  await worker('fetch_inbox', { include_bodies: true });

  const reserve = () =>
    worker('file_reservation_paths', { paths: [`${scope}/**`], exclusive: true, ttl_seconds: 7200, reason: bead });
  const { granted, conflicts } = await reserve();
  if (granted.length === 0) {
    const body_md = `${conflicts[0].holders[0].agent_name} holds ${conflicts[0].holders[0].example}`;
    const blocker = {
      to: ['Lead'],
      thread_id: EPIC,
      subject: `[${bead}] BLOCKED`,
      body_md,
      importance: 'high',
      ack_required: true,
    };
    const { id, created_ts } = await worker('send_message', blocker);
    await expect
      .poll(() => worker('fetch_inbox', { since_ts: created_ts }))
      .toContainEqual(expect.objectContaining({ reply_to: id }));
    expect((await reserve()).granted).toHaveLength(1);
  }

  const others = TRACKS.map((track) => track.name).filter((other) => other !== name);
  await worker('send_message', { to: others, subject: `Interface change in ${scope}`, body_md: 'A type was renamed.' });
  await worker('fetch_inbox', { since_ts: me.last_active_ts });
  await worker('send_message', {
    to: ['Lead'],
    thread_id: EPIC,
    subject: `[${bead.slice(-1)}] COMPLETE`,
    body_md: 'Done.',
  });
  const notes = `## Learnings\n- learned in ${bead}\n\n## Gotchas\n- mind ${scope}/index.ts`;
  await worker('send_message', { to: [name], thread_id, subject: 'Notes', body_md: notes });
  expect(await worker('release_file_reservations')).toMatchObject({ released: 1 });
  return { memory, blocked: granted.length === 0 };
}

testEachTransport('an orchestrator and three concurrent workers finish an epic over %s', async (transport) => {
  const key = `/srv/shop-${transport}`;
  const [lead, ...workers] = await Promise.all(
    ['Lead', ...TRACKS.map(({ name }) => name)].map((name) => joinAs(server, transport, key, name)),
  );
  expect(await lead('ensure_project', { human_key: key })).toMatchObject({ created: true });
  await lead('register_agent', { program: 'amp', task_description: `Orchestrating ${EPIC}` });
  await Promise.all(workers.map((worker) => worker('register_agent')));
  await lead('file_reservation_paths', { paths: ['src/db/schema.sql'], reason: 'migration' });

  const working = Promise.all(
    TRACKS.map(async (track, n) => [
      await workOnBead(workers[n], track, track.beads[0]),
      await workOnBead(workers[n], track, track.beads[1]),
    ]),
  );
  const leading = (async () => {
    await expect.poll(() => lead('fetch_inbox', { urgent_only: true })).toHaveLength(1);
    const [blocker] = await lead('fetch_inbox', { urgent_only: true });
    expect(blocker).toMatchObject({ from: 'RedStone', body_md: 'Lead holds src/db/schema.sql', ack_required: true });
    await lead('release_file_reservations');
    await lead('reply_message', { message_id: blocker.id, body_md: 'It is free now.' });
    const completed = async () =>
      (await lead('search_messages', { query: EPIC })).filter(({ subject }) => subject.endsWith('COMPLETE'));
    await expect.poll(completed).toHaveLength(6);
  })();
  const [tracks] = await Promise.all([working, leading]);

  expect(tracks.flat().map(({ blocked }) => blocked)).toEqual([false, false, false, false, true, false]);
  for (const [n, [first, second]] of tracks.entries()) {
    const { scope, beads } = TRACKS[n];
    expect(first.memory.summary.total_messages).toBe(0);
    expect(first.memory.summary.key_points ?? []).toEqual([]);
    const key_points = ['## Learnings', `learned in ${beads[0]}`, '## Gotchas', `mind ${scope}/index.ts`];
    expect(second.memory.summary.key_points).toEqual(key_points);
    // The brief form gives neither, since the points say it all.
    if (!isBrief(transport))
      expect(second.memory).toMatchObject({
        summary: { files: [`${scope}/index.ts`] },
        examples: [{ subject: 'Notes' }],
      });
    const allMail = await workers[n]('fetch_inbox', { after_id: 0 });
    expect(allMail.filter(({ subject }) => subject.startsWith('Interface'))).toHaveLength(4);
  }
  expect(await lead('list_file_reservations')).toEqual([]);
  expect(await lead('list_agents')).toHaveLength(4);
});
