import { expect, test } from 'vitest';
import { inProject, newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const livenessOf = async (project, agent_name) => (await project.whois({ agent_name })).liveness;

test('registering five times, twice at once, gives one agent with its mail', async () => {
  const project = inProject(server, 'raced');
  const racers = await Promise.all([1, 2].map(() => project.register_agent({ name: 'worker-2', program: 'codex' })));
  expect(racers.map(({ project_created }) => project_created).sort()).toEqual([false, true]);
  await project.send('human', 'worker-2', 'hello');
  for (const name of ['worker-2', 'Worker-2', 'WORKER-2'])
    await project.register_agent({ name, task_description: name });

  expect((await project.list_agents()).items).toMatchObject([
    { id: racers[0].id, name: 'worker-2', program: 'codex', model: '', task_description: 'WORKER-2', unread_count: 1 },
  ]);
  expect(await project.inbox('worker-2')).toHaveLength(1);
});

test.each(['all', 'Broadcast', 'human', 'OPERATOR', 'system', '', '-a', 'a b', 'é', 'a\0', 'a\n', 'x'.repeat(65)])(
  'the name %j cannot be registered, and no project is left behind',
  async (name) => {
    const project = inProject(server, 'never-made');
    await refusal(project.register_agent({ name }), 'invalid_input');
    await refusal(project.read_project(), 'project_not_found');
  },
);

test('a made-up name is new, and a warning names an agent with the same task', async () => {
  const project = await newProject(server);
  const first = await project.register_agent({ task_description: 'bd-7' });
  const second = await project.register_agent({ task_description: 'bd-7' });
  expect(first).toMatchObject({ name: expect.stringMatching(/^[A-Z][a-z]+[A-Z][a-z]+$/), warnings: [] });
  expect(second.name).not.toBe(first.name);
  expect(second.warnings).toEqual([expect.stringContaining(first.name)]);
});

test('an unknown supervisor refuses the registration whole', async () => {
  const project = await newProject(server, 'lead');
  await refusal(project.register_agent({ name: 'Ann', supervisor: 'leed' }), 'agent_not_found');
  expect((await project.list_agents()).items).toHaveLength(1);
  expect((await project.register_agent({ name: 'Ann', supervisor: 'LEAD' })).supervisor).toBe('lead');

  const unmade = inProject(server, 'unsupervised');
  await refusal(unmade.register_agent({ name: 'Ann', supervisor: 'lead' }), 'agent_not_found');
  await refusal(unmade.read_project(), 'project_not_found');
});

test('retiring frees the files and keeps the mail, until the agent registers again', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.reserve('Ann', 'src');
  await project.send('Bob', 'Ann', 'bye');
  expect((await project.retire_agent({ agent_name: 'Ann' })).liveness).toBe('retired');

  expect(await project.held()).toEqual([]);
  expect((await project.list_agents()).items.map(({ name }) => name)).toEqual(['Bob']);
  expect((await project.list_agents({ include_retired: true, limit: 1 })).has_more).toBe(true);
  expect((await refusal(project.reserve('Ann', 'src'), 'forbidden')).message).toContain('register_agent');
  await refusal(project.claim_task({ agent_name: 'Ann' }), 'forbidden');

  expect(await project.register_agent({ name: 'Ann' })).toMatchObject({ liveness: 'active', unread_count: 1 });
});

test('an agent goes stale after 300 silent seconds', async () => {
  const project = await newProject(server, 'Ann');
  await project.passTime(240);
  expect(await livenessOf(project, 'Ann')).toBe('active');
  await project.passTime(61);
  expect(await livenessOf(project, 'Ann')).toBe('stale');
});

test.each([
  ['a write', 'active', (project) => project.send('Ann', 'Ann', 'hi')],
  ['a refused write', 'active', (project) => refusal(project.send('Ann', 'nobody', 'hi'), 'agent_not_found')],
  ['a malformed write', 'active', (project) => refusal(project.send('Ann', 'Ann', 7), 'invalid_input')],
  ['a read with the actor header', 'active', (project) => project.list_agents({}, { actor: 'ann' })],
  ['a read without it', 'stale', (project) => project.inbox('Ann')],
  ['receiving mail', 'stale', (project) => project.send('human', 'Ann', 'hi')],
])('after %s a stale agent is %s', async (_what, liveness, act) => {
  const project = await newProject(server, 'Ann');
  await project.passTime(301);
  await act(project);
  expect(await livenessOf(project, 'Ann')).toBe(liveness);
});
