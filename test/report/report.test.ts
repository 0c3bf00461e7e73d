import { LIMITS } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { run } from '../support/processes.ts';
import { newProject, refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

async function newTeam() {
  const team = await newProject(server, 'lead', 'Ann', 'Bob');
  const add = async (subject, more) => (await team.create_task({ agent_name: 'lead', subject, ...more })).task.id;
  async function work(agent_name, task_id, ending, minutes = 0) {
    const { claim_token } = await team.claim_task({ agent_name, task_id, lease_seconds: 86_400 });
    if (minutes > 0) await team.passTime(minutes * 60);
    await team.finish_task({ task_id, claim_token, status: 'completed', ...ending });
  }
  return { ...team, add, work };
}

const sectionOf = ({ markdown }, title) => markdown.split(`## ${title}\n\n`)[1]?.split('\n\n')[0].split('\n');

test('a project in which nothing happened says so', async () => {
  const report = await (await newTeam()).read_report();
  expect(report).toMatchObject({
    needs_you: [],
    unread_mail: 0,
    tasks: [],
    decisions: [],
    waits: [],
    truncated: false,
  });
  expect(report.markdown).toMatch(/0 tasks finished and 0 failed\..*\n\n## Needs a person now\n\nNothing\.$/);
  expect(Date.parse(report.until_ts) - Date.parse(report.since_ts)).toBe(12 * 3_600_000);
});

test('each task has its attempts and times, and a failure its reason', async () => {
  const team = await newTeam();
  await team.work('Ann', await team.add('Schema', { key: 'shop-1' }), { status: 'pending', result: 'Half' }, 10);
  await team.work('Bob', 1, { result: 'Two tables' }, 65);
  await team.work('Ann', await team.add('API'), { status: 'failed', error: 'No such\ncolumn' }, 5);
  await team.claim_task({ agent_name: 'Bob', task_id: await team.add('Docs') });
  await team.passTime(180);
  await team.add('Untouched');

  const report = await team.read_report();
  expect(report.markdown).toContain('1 task finished and 1 failed. Now 1 in progress, 0 in review and 1 pending.');
  expect(sectionOf(report, 'Finished')).toEqual([
    '- **Task 1** `shop-1` Schema: not known to be merged, 2 attempts, 1 h 15 min',
    '  - Attempt 1: Ann gave it back after 10 min: Half',
    '  - Attempt 2: Bob completed after 1 h 5 min: Two tables',
  ]);
  expect(sectionOf(report, 'Failed')[1]).toBe('  - Attempt 1: Ann failed after 5 min: No such column');
  expect(sectionOf(report, 'Worked on, and not finished')).toEqual([
    '- **Task 3** Docs: in progress, 1 attempt, 3 min',
    '  - Attempt 1: Bob has been working on it for 3 min',
  ]);
  expect(report.needs_you).toMatchObject([{ kind: 'task_failed', task_id: 2 }]);
});

test('decisions name who made them', async () => {
  const team = await newTeam();
  const { question_id } = await team.ask_question({ sender_name: 'Ann', question: 'Drop the table?' });
  await team.answer_question({ question_id, sender_name: 'human', answer: 'No' });
  await team.work('Ann', await team.add('Schema', { reviewer: 'Bob' }));
  await team.review_task({ task_id: 1, agent_name: 'Bob', verdict: 'approve' });
  await team.update_task({ task_id: 1, agent_name: 'human', status: 'pending', note: 'An index is missing' });
  await team.update_task({ task_id: 1, agent_name: 'lead', status: 'cancelled' });

  const lines = sectionOf(await team.read_report(), 'Decided').map((line) => line.replace(/^- [\d :-]+: /, ''));
  expect(lines.toSorted()).toEqual([
    'Bob approved task 1 (Schema)',
    "human answered Ann's question (Drop the table?): No",
    'human reopened task 1 (Schema): An index is missing',
    'lead cancelled task 1 (Schema)',
  ]);
});

test('every reopening is listed, also of a task that nobody has claimed', async () => {
  const team = await newTeam();
  await team.work('Ann', await team.add('Done'));
  await team.update_task({ task_id: await team.add('Untouched'), agent_name: 'lead', status: 'cancelled' });
  for (const [task_id, agent_name, status] of [
    [2, 'human', 'pending'],
    [1, 'Ann', 'pending'],
    [1, 'lead', 'cancelled'],
    [1, 'Bob', 'pending'],
  ])
    await team.update_task({ task_id, agent_name, status });
  const { decisions } = await team.read_report();
  expect(decisions.map(({ by, kind, task_id }) => `${by} ${kind} ${task_id}`)).toEqual([
    'lead cancelled 2',
    'human reopened 2',
    'Ann reopened 1',
    'lead cancelled 1',
    'Bob reopened 1',
  ]);
});

test('a wait for an answer that never came is listed', async () => {
  const team = await newTeam();
  await team.report_status({ agent_name: 'Ann', state: 'hil', reason: 'May I push?' });
  await team.passTime(5 * 3600);
  await team.report_status({ agent_name: 'Ann', state: 'failed' });
  expect(sectionOf(await team.read_report(), 'Longest waits')).toEqual([
    '- Ann waited 5 h 0 min for an answer (May I push?)',
  ]);
});

test('a report looks through a bounded number of attempts, and says so', async () => {
  const team = await newTeam();
  await team.work('Ann', await team.add('Earlier'));
  await team.work('Ann', await team.add('Tried and tried'));
  await team.passTime(3600);
  const { id } = await server.services.projects.require(team.key);
  await server.services.db.query(sql`
    insert into agent_mail.attempts (project_id, task_id, number, agent_name, ended_ts, outcome)
    select ${id}, 2, n + 2, 'Ann', now(), 'given_back' from generate_series(0, ${LIMITS.reportedAttempts}::int) n`);
  expect(await team.read_report()).toMatchObject({ tasks: [{ id: 2 }], truncated: true });
});

test('a default answer is nobody’s decision', async () => {
  const team = await newTeam();
  await team.ask_question({ sender_name: 'Ann', question: 'Rename it?', timeout_seconds: 60, default_answer: 'No' });
  await team.passTime(61);
  await expect.poll(() => team.events({ types: ['question.defaulted'] })).toHaveLength(1);
  const report = await team.read_report();
  expect(report.decisions).toMatchObject([{ kind: 'defaulted', by: null, asker: 'Ann', text: 'No' }]);
  expect(sectionOf(report, 'Decided')[0]).toContain("Time ran out, and the default answered Ann's question");
});

test('waits that have ended and waits that go on are listed, longest first', async () => {
  const team = await newTeam();
  await team.reserve('Ann', ['src/**', 'docs/**'], { ttl_seconds: 86_400 });
  await refusal(team.reserve('Bob', 'src/a.ts', { notify: true }), 'reservation_conflict');
  await team.passTime(600);
  const { question_id } = await team.ask_question({ sender_name: 'Ann', question: 'Which port?' });
  await refusal(team.reserve('lead', 'docs/a.md', { notify: true }), 'reservation_conflict');
  await team.passTime(120);
  await team.answer_question({ question_id, sender_name: 'human', answer: '80' });
  await team.passTime(180);
  await team.release_file_reservations({ agent_name: 'Ann', paths: ['src/**'] });

  expect(sectionOf(await team.read_report(), 'Longest waits')).toEqual([
    '- Bob waited 15 min for `src/a.ts`',
    '- lead has been waiting 5 min for `docs/a.md`',
    '- Ann waited 2 min for an answer (Which port?)',
  ]);
});

test('a wait that was given up counts until its call ended, and not while its place was kept', async () => {
  const team = await newTeam();
  await team.reserve('Ann', 'a.ts');
  await refusal(team.reserve('Bob', 'a.ts', { wait_seconds: 0.01 }), 'reservation_conflict');
  await team.passTime(1000);
  const ended = () => team.events({ types: ['request.ended'] });
  await expect.poll(ended).toHaveLength(1);
  expect((await ended())[0].data.waited.seconds).toBeLessThan(60);
});

test('the period and the thread each leave the rest out', async () => {
  const team = await newTeam();
  await team.work('Ann', await team.add('Yesterday', { thread_id: 'epic' }));
  await team.passTime(13 * 3600);
  await team.work('Ann', await team.add('Today', { thread_id: 'epic' }));
  await team.work('Bob', await team.add('Elsewhere'), { status: 'failed' });
  await team.report_status({ agent_name: 'Ann', state: 'hil', reason: 'May I push?' });
  await team.report_status({ agent_name: 'Bob', state: 'hil', reason: 'May I pull?' });
  await team.send('lead', 'human', 'About the epic', { thread_id: 'epic' });
  await team.send('lead', 'human', 'About lunch');
  const subjects = ({ tasks }) => tasks.map(({ subject }) => subject);

  const all = await team.read_report();
  expect([subjects(all), all.needs_you.length, all.unread_mail]).toEqual([['Today', 'Elsewhere'], 3, 2]);
  const epic = await team.read_report({ thread_id: 'epic' });
  expect(epic).toMatchObject({ needs_you: [{ detail: 'May I push?' }], unread_mail: 1, task_counts: { failed: 0 } });
  expect(subjects(epic)).toEqual(['Today']);
  expect(subjects(await team.read_report({ thread_id: 'epic', since_ts: '2001-01-01' }))).toEqual([
    'Yesterday',
    'Today',
  ]);

  expect((await refusal(team.read_report({ thread_id: 'Epic' }), 'invalid_input')).message).toContain('"Epic"');
  await refusal(team.read_report({ since_ts: '2999-01-01' }), 'invalid_input');
});

test('a long history is read in stretches, and a report says when it has left something out', async () => {
  const team = await newTeam();
  await team.update_task({ task_id: await team.add('Dropped'), agent_name: 'lead', status: 'cancelled' });
  const { id } = await server.services.projects.require(team.key);
  const addEvents = (count, type, data) =>
    server.services.db.query(sql`
      with log as (update agent_mail.project_logs set cursor = cursor + ${count} where project_id = ${id} returning cursor)
      insert into agent_mail.events (project_id, cursor, type, agent_name, ts, data)
      select ${id}, log.cursor - n, ${type}, 'Ann', now(), ${JSON.stringify(data)}::text::json
      from log, generate_series(0, ${count}::int - 1) n`);

  await addEvents(12_000, 'agent.retired', {});
  expect(await team.read_report()).toMatchObject({ decisions: [{ by: 'lead' }], truncated: false });

  await addEvents(500, 'task.finished', { task_id: 1, status: 'cancelled' });
  const { decisions, truncated, markdown } = await team.read_report();
  expect([decisions.length, decisions[0].by, truncated]).toEqual([500, 'Ann', true]);
  expect(markdown).toContain('the oldest is left out');
});

test('the command prints the Markdown or the facts, and controls in a text stay text', async () => {
  const team = await newTeam();
  await team.work('Ann', await team.add('Paint \x1b[31m it'));
  const report = (...flags) => run(['report', '-p', team.key, ...flags], { env: { AGENT_MAIL_URL: server.url } });

  const [text, json, bare] = await Promise.all([report(), report('--since', '2d', '--json'), report('--since', '12')]);
  expect(text.stdout).toContain('**Task 1** Paint `\\x1b[31m` it');
  const { since_ts, until_ts, tasks } = JSON.parse(json.stdout);
  expect([Math.round((Date.parse(until_ts) - Date.parse(since_ts)) / 3_600_000), tasks.length]).toEqual([48, 1]);
  expect(bare).toMatchObject({ code: 1, stderr: expect.stringContaining('Write it like 90m, 12h') });
});
