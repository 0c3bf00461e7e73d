import { expect, test } from 'vitest';
import { refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { teamOn } from '../work/team.ts';
import { expectSound, exportOf, tablesHolding } from './support.ts';

const server = useServer();
let calls = 0;
/** Has the call's result stored. */
const kept = () => ({ idempotencyKey: `call-${++calls}` });

test("a task's texts leave every attempt and every table, and all else stays", async () => {
  const team = await teamOn(server);
  const secret = (place) => `${place} (hunter2)\r\n\n\nhunter2 ${'and more '.repeat(place === 'long' ? 40 : 0)}`;
  const lead = { agent_name: 'lead' };
  const first = { ...lead, task_id: 1 };
  const claim = (agent_name, task_id) => team.claim_task({ agent_name, task_id }, kept());
  const finish = ({ task, claim_token }, status, more) =>
    team.finish_task({ task_id: task.id, claim_token, status, ...more }, kept());
  const outcome = { result: secret('result'), error: secret('error'), evidence: { commit: 'hunter2' } };
  await team.register_agent({ name: 'Ann', supervisor: 'lead' });
  await team.create_task(
    { ...lead, subject: secret('long'), description: secret('text'), paths: ['src'], reviewer: 'human' },
    kept(),
  );
  await team.create_task({ ...lead, subject: 'harmless', paths: ['src'], depends_on: [1] }, kept());

  const { granted } = await claim('Ann', 1);
  await team.end_session({ agent_name: 'Ann' });
  await team.update_task({ ...first, subject: secret('subject'), note: secret('edit') }, kept());
  await team.force_release_file_reservation(
    { ...lead, file_reservation_id: granted[0].id, note: secret('revoked') },
    kept(),
  );
  await finish(await claim('Ann', 1), 'completed', outcome);
  await team.review_task({ task_id: 1, agent_name: 'human', verdict: 'send_back', note: secret('review') }, kept());
  await finish(await claim('Ann', 1), 'completed', outcome);
  await team.review('human', 'approve');
  await finish(await claim('Bob', 2), 'completed', { result: 'harmless' });
  await team.update_task({ ...first, status: 'pending', note: secret('reopened') }, kept());
  const last = await claim('Bob', 1);
  const [asked] = await team.inbox('human');
  const reply = { sender_name: 'human', message_id: asked.id, body_md: 'Looking' };
  await team.reply_message(reply, { idempotencyKey: 'reply' });

  expect(await tablesHolding(server, 'hunter2')).toEqual(
    'attempts idempotency_keys messages reservations tasks threads'.split(' '),
  );
  const harmlessIn = await tablesHolding(server, 'harmless');
  expect((await team.redact_task({ task_id: 1 })).changed_messages).toBeGreaterThan(10);
  expect(await tablesHolding(server, 'hunter2')).toEqual([]);
  expect(await tablesHolding(server, 'harmless')).toEqual(harmlessIn);
  expectSound(await exportOf(server, team.key));

  expect((await team.attempts(1))[1]).toMatchObject({
    result: '[redacted]',
    review: { verdict: 'send_back', note: '[redacted]' },
  });
  expect(await team.read_message({ message_id: asked.id })).toMatchObject({
    subject: 'Task 1 ([redacted]) is ready for your review',
    body_md: expect.stringMatching(/under Needs you\.\n\n> \[redacted\]/),
  });
  expect((await team.reply_message(reply, { idempotencyKey: 'reply' })).subject).toContain('Re: Task 1 ([redacted])');
  expect((await team.redact_task({ task_id: 1 })).changed_messages).toBe(0);
  // A form that still shows the secret cannot write it back.
  await refusal(team.update(1, { subject: 'hunter2', if_updated_ts: last.task.updated_ts }), 'task_changed');
  expect((await finish(last, 'completed')).task.status).toBe('in_review');
  await refusal(team.redact_task({ task_id: 3 }), 'task_not_found');
});

test('more mail than one step takes is all redacted', { tags: 'slow' }, async () => {
  const team = await teamOn(server, { subject: 'swordfish' });
  await team.claim('Ann');
  for (let edit = 0; edit < 120; edit++) await team.update(1, { description: String(edit) });
  expect((await team.redact_task({ task_id: 1 })).changed_messages).toBe(120);
  expect(await tablesHolding(server, 'swordfish')).toEqual([]);
});

test("redacting one mail about a task reaches the same words in the task's other mail and attempts", async () => {
  const team = await teamOn(server, { reviewer: 'human', paths: ['src'] });
  const { granted } = await team.claim('Ann');
  await team.force_release_file_reservation({
    agent_name: 'lead',
    file_reservation_id: granted[0].id,
    note: 'alpha-key',
  });
  await team.finish(await team.claim('Ann'), 'completed', { result: 'beta-key' });
  await team.review('human', 'send_back', { note: 'gamma-key' });
  for (const secret of ['alpha-key', 'beta-key', 'gamma-key']) {
    await team.redact_message({ message_id: (await team.search_messages({ query: secret })).items[0].id });
    expect(await tablesHolding(server, secret), secret).toEqual([]);
  }
});
