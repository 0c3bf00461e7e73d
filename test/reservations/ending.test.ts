import { addSeconds } from '@agent-mail/protocol';
import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

test.each([{ paths: [] }, { paths: [''] }, { file_reservation_ids: [] }, { paths: ['src/a.ts'] }])(
  'release and renew with %j take nothing, and say what the agent does hold',
  async (filter) => {
    const project = await newProject(server, 'Ann');
    await project.reserve('Ann', 'src/**');
    const warnings = [expect.stringContaining('"src/**"')];
    expect(await project.renew_file_reservations({ agent_name: 'Ann', ...filter })).toMatchObject({
      renewed: 0,
      warnings,
    });
    expect(await project.release_file_reservations({ agent_name: 'Ann', ...filter })).toMatchObject({
      released: 0,
      warnings,
    });
    expect(await project.held()).toEqual(['src/**']);
  },
);

test("release takes the agent's own reservations by cleaned pattern or id, or all with no filter", async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const { granted } = await project.reserve('Ann', ['a.ts', 'b.ts', 'c.ts', 'd.ts']);
  const [bobs] = (await project.reserve('Bob', 'e.ts')).granted;
  const release = (filter) => project.release_file_reservations({ agent_name: 'Ann', ...filter });

  expect(await release({ paths: [`${project.key}/A.ts`] })).toMatchObject({ released: 1, warnings: [] });
  const byId = await release({ file_reservation_ids: [granted[1].id, bobs.id] });
  expect(byId).toMatchObject({ released: 1, warnings: [expect.stringContaining(`id ${bobs.id}`)] });
  expect((await release()).released).toBe(2);
  expect(await project.held()).toEqual(['e.ts']);
  const history = (await project.list_file_reservations({ active_only: false, holder: 'Ann' })).items;
  expect(history[1].released_ts).toBe(byId.released_at);
});

test('renewing adds to the expiry, up to seven days from now', async () => {
  const project = await newProject(server, 'Ann');
  const [{ expires_ts }] = (await project.reserve('Ann', 'a.ts')).granted;
  const renewed = await project.renew_file_reservations({ agent_name: 'Ann' });
  expect(renewed.file_reservations[0].expires_ts).toBe(addSeconds(expires_ts, 1800));
  const capped = await project.renew_file_reservations({ agent_name: 'Ann', extend_seconds: 604_800 });
  expect(capped.file_reservations[0].expires_ts < addSeconds(expires_ts, 604_800)).toBe(true);
  expect(capped.warnings).toHaveLength(1);
});

test('an expired reservation is gone, cannot be renewed, and its holder is told once', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.reserve('Ann', ['a.ts', 'b.ts'], { ttl_seconds: 60, reason: 'bd-7.1' });
  await project.passTime(60);
  expect(await project.held()).toEqual([]);
  expect((await project.renew_file_reservations({ agent_name: 'Ann' })).renewed).toBe(0);
  const [ended] = (await project.list_file_reservations({ active_only: false })).items;
  expect(ended.released_ts).toBe(ended.expires_ts);

  const [mail] = await project.inbox('Ann', { wait_seconds: 30 });
  expect(mail).toMatchObject({
    kind: 'system',
    from: 'system',
    body_md: expect.stringMatching(/expired.*a\.ts.*bd-7\.1.*b\.ts/s),
  });
  await project.reserve('Bob', 'a.ts');
  expect(await project.inbox('Ann')).toHaveLength(1);
  expect(await project.events({ types: ['reservation.expired'] })).toHaveLength(2);
  await refusal(project.reply_message({ message_id: mail.id, sender_name: 'Ann', body_md: 'sorry' }), 'invalid_input');
});

test('revoking frees the files and tells the holder who did it and why', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const [{ id }] = (await project.reserve('Ann', 'a.ts')).granted;
  const revoke = (where) =>
    where.force_release_file_reservation({ agent_name: 'Bob', file_reservation_id: id, note: 'hotfix' });
  await refusal(revoke(await newProject(server, 'Bob')), 'reservation_not_found');

  expect(await revoke(project)).toMatchObject({ id, released_ts: expect.any(String) });
  expect(await project.inbox('Ann')).toMatchObject([
    { kind: 'system', body_md: expect.stringMatching(/Bob revoked.*a\.ts.*hotfix/s) },
  ]);
  await project.reserve('Bob', 'a.ts');
  await refusal(revoke(project), 'reservation_not_found');
});

test('the new holder is told of the last five others who held overlapping paths exclusively within a day', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  async function hold(name, path, commit, more) {
    await project.reserve(name, path, { reason: `for ${commit}`, ...more });
    await project.release_file_reservations({ agent_name: name, note: `note ${commit}`, commit });
  }
  await hold('Ann', 'src/old.ts', 'old');
  await project.passTime(24 * 3600);
  expect((await project.reserve('Bob', 'src/old.ts')).handovers).toEqual([]);
  await project.release_file_reservations({ agent_name: 'Bob' });

  for (const commit of '123456') await hold('Ann', commit % 2 ? `src/${commit}.ts` : '**', commit);
  await hold('Ann', 'src/shared.ts', 'shared', { exclusive: false });
  await hold('Bob', 'src/own.ts', 'own');
  await hold(
    'Ann',
    Array.from({ length: 30 }, (_, n) => `src/${n}.css`),
    'elsewhere',
  );

  const { handovers } = await project.reserve('Bob', 'src/*.ts');
  expect(handovers.map(({ commit }) => commit)).toEqual([...'65432']);
  expect(handovers[1]).toMatchObject({ agent_name: 'Ann', path_pattern: 'src/5.ts', reason: 'for 5', note: 'note 5' });
});
