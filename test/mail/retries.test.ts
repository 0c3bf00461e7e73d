import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const key = { idempotencyKey: 'key é 1' };
const note = { sender_name: 'Ann', to: ['Bob'], body_md: 'once' };
const wish = { agent_name: 'Ann', paths: ['a.ts'] };

test('ten parallel sends with one idempotency key give one message and one id', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const results = await Promise.all(Array.from({ length: 10 }, () => project.send_message(note, key)));
  for (const result of results) expect(result).toEqual(results[0]);
  expect(await project.inbox('Bob')).toMatchObject([{ id: results[0].id }]);
});

test('the same key with other input is refused', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.send_message(note, key);
  await refusal(project.send_message({ ...note, body_md: 'twice' }, key), 'idempotency_mismatch');
  expect(await project.inbox('Bob')).toHaveLength(1);
});

test('a key belongs to one actor and one operation, for 24 hours', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  const first = await project.send_message(note, key);
  expect((await project.send_message({ ...note, sender_name: 'ANN' }, key)).id).toBe(first.id);
  expect((await project.send_message({ ...note, sender_name: 'Bob' }, key)).id).not.toBe(first.id);
  expect((await project.file_reservation_paths(wish, key)).granted).toHaveLength(1);

  await project.passTime(24 * 3600 - 60);
  expect((await project.send_message(note, key)).id).toBe(first.id);
  await project.passTime(61);
  expect((await project.send_message(note, key)).id).not.toBe(first.id);
});

test('a refused call does not use up its key, and wait_seconds is no part of the input', async () => {
  const project = await newProject(server, 'Ann', 'Bob');
  await project.reserve('Bob', 'a.ts');
  await refusal(project.file_reservation_paths(wish, key), 'reservation_conflict');
  await project.release_file_reservations({ agent_name: 'Bob' });
  const first = await project.file_reservation_paths(wish, key);
  expect(await project.file_reservation_paths({ ...wish, wait_seconds: 5 }, key)).toEqual(first);
});

test('replaying a grant, a renewal or a claim that has ended gives lease_expired', async () => {
  const project = await newProject(server, 'Ann');
  await project.create_task({ agent_name: 'Ann', subject: 'work' });
  await project.file_reservation_paths(wish, key);
  const claim = await project.claim_task({ agent_name: 'Ann' }, key);
  expect(await project.claim_task({ agent_name: 'Ann' }, key)).toEqual(claim);
  await project.renew_file_reservations({ agent_name: 'Ann' }, key);
  await project.passTime(5400);
  await refusal(project.renew_file_reservations({ agent_name: 'Ann' }, key), 'lease_expired');
  await refusal(project.file_reservation_paths(wish, key), 'lease_expired');
  await refusal(project.claim_task({ agent_name: 'Ann' }, key), 'lease_expired');
});

test('a repeated renewal extends once, and a repeated release spares what was taken since', async () => {
  const project = await newProject(server, 'Ann');
  await project.reserve('Ann', 'a.ts');
  const renewed = await project.renew_file_reservations({ agent_name: 'Ann' }, key);
  await project.renew_file_reservations({ agent_name: 'Ann' }, key);
  expect((await project.list_file_reservations()).items).toEqual(renewed.file_reservations);

  await project.release_file_reservations({ agent_name: 'Ann' }, key);
  await project.reserve('Ann', 'b.ts');
  expect((await project.release_file_reservations({ agent_name: 'Ann' }, key)).released).toBe(1);
  expect(await project.held()).toEqual(['b.ts']);
});

test('a repeated registration with no name makes up one name', async () => {
  const project = await newProject(server);
  const [first, second] = [await project.register_agent({}, key), await project.register_agent({}, key)];
  expect(second).toEqual(first);
  expect((await project.list_agents()).items).toHaveLength(1);
});
