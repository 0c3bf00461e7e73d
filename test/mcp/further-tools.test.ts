import { expect, test } from 'vitest';
import { useSession } from './session.ts';

const s = useSession();

test('macro_start_session makes the project, registers, reserves and reads', async () => {
  const human_key = `${s.project_key}-new`;
  const reservation = { file_reservation_paths: 'src/**', file_reservation_reason: 'bd-1' };
  const started = await s.call('macro_start_session', { human_key, ...reservation });
  expect(started).toMatchObject({
    project: { human_key },
    file_reservations: { granted: [{ agent_name: started.agent.name, reason: 'bd-1' }], conflicts: [] },
    inbox: [],
  });
  const second = await s.call('macro_start_session', { human_key, agent_name: 'Di', ...reservation });
  expect(second).toMatchObject({
    agent: { name: 'Di' },
    file_reservations: { granted: [], conflicts: [{ path: 'src/**' }] },
  });
});

test('a macro with a wrong argument registers nobody', async () => {
  const args = { ...s.ann, agent_name: 'Di', file_reservation_ttl_seconds: -1 };
  await expect(s.call('macro_start_session', args)).rejects.toThrow('file_reservation_ttl_seconds');
  expect(await s.call('list_agents', { project_key: s.project_key })).toHaveLength(3);
});

test('a macro that is refused after registering says under which name', async () => {
  const args = { ...s.ann, agent_name: 'Di', file_reservation_paths: ['../outside'] };
  await expect(s.call('macro_start_session', args)).rejects.toThrow('You were registered as Di');
});

test('macro_prepare_thread registers, summarises and reads', async () => {
  await s.mailAnn('- Use the cache', { thread_id: 'bd-7' });
  expect(await s.call('macro_prepare_thread', { ...s.ann, thread_id: 'bd-7' })).toMatchObject({
    project: { human_key: s.project_key },
    agent: { name: 'Ann' },
    thread: { summary: { key_points: [expect.stringContaining('Use the cache')] } },
    inbox: [{ body_md: '- Use the cache' }],
  });
});

test('macro_file_reservation_cycle keeps its reservation', async () => {
  expect((await s.call('macro_file_reservation_cycle', { ...s.ann, paths: ['a.ts'] })).success).toBe(true);
  expect(await s.call('list_file_reservations', { project_key: s.project_key })).toMatchObject([{ agent: 'Ann' }]);
});

test.each(['release', 'two words', '5"disk', 'say “hi”', ' padded', 'C:\\temp'])(
  "fetch_topic gives the bodies of %j and no other topic's",
  async (topic) => {
    await s.mailAnn('Wanted', { topic });
    await s.mailAnn(topic, { topic: `${topic}.2` });
    expect(await s.call('fetch_topic', { project_key: s.project_key, topic_name: topic })).toMatchObject([
      { body_md: 'Wanted' },
    ]);
  },
);

test('fetch_topic refuses a topic that a search cannot spell, where it would find the wrong mail', async () => {
  await expect(s.call('fetch_topic', { project_key: s.project_key, topic_name: 'say "hi"' })).rejects.toThrow(
    'Use fetch_inbox with topic',
  );
});

test('list_contacts gives the other agents of one who exists', async () => {
  expect(await s.call('list_contacts', { ...s.ann, agent_name: 'ann' })).toMatchObject([
    { name: 'Bob' },
    { name: 'Cy' },
  ]);
  await expect(s.call('list_contacts', { ...s.ann, agent_name: 'Di' })).rejects.toMatchObject({
    code: 'agent_not_found',
  });
});

test('set_contact_policy confirms only what holds', async () => {
  expect(await s.call('set_contact_policy', { ...s.ann, policy: 'Open' })).toEqual({
    agent_name: 'Ann',
    policy: 'open',
  });
  await expect(s.call('set_contact_policy', { ...s.ann, policy: 'block_all' })).rejects.toThrow(
    'may write to any other',
  );
});
