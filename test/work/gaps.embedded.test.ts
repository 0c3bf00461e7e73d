// The embedded Postgres reads this process's `Date`, so moving that is what a sleep looks like to the whole server.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Backend } from '../../apps/server/src/db/embedded/backend.ts';
import { sweep } from '../../apps/server/src/oversight/sweeper.ts';
import { inProject, newProject, refusal, waitersReach } from '../support/project.ts';
import { spawnServer, startServer } from '../support/server.ts';

const HOUR = 3600;
const realNow = Date.now;
let aheadMs = 0;

function moveClock(seconds) {
  aheadMs += seconds * 1000;
  Date.now = () => realNow() + aheadMs;
}

afterEach(() => {
  Date.now = realNow;
  aheadMs = 0;
  vi.restoreAllMocks();
});

/** Sweeps only when the test does. */
async function start(storage) {
  const server = await startServer({ storage, timings: { sweepMs: HOUR * 1000 } });
  onTestFinished(server.stop);
  return server;
}

/** Ann works on a task of one attempt, and has been silent for 200 of her lease's 900 seconds. */
async function annAtWork(server) {
  const project = await newProject(server, 'Lead', 'Bob');
  await project.register_agent({ name: 'Ann', supervisor: 'Lead' });
  await project.create_task({ agent_name: 'Lead', subject: 'Once', paths: ['src/**'], max_attempts: 1 });
  const { claim_token } = await project.claim_task({ agent_name: 'Ann' });
  await project.passTime(200);
  return { project, claim_token };
}

const statusIn = async (project) => (await project.read_task({ task_id: 1 })).task.status;

/** The task is Ann's with its files, and nobody has been told otherwise. She has about 700 and 100 seconds left. */
async function expectStillAtWork(server, { key }) {
  const project = inProject(server, key);
  await refusal(project.reserve('Bob', 'src/a.ts'), 'reservation_conflict');
  await sweep(server.services);
  const { tasks, reservations, liveness } = await project.whois({ agent_name: 'Ann' });
  expect([liveness, tasks, await project.inbox('Lead')]).toMatchObject(['active', [{ attempt: 1 }], []]);
  expect(reservations).toMatchObject([{ expires_ts: tasks[0].lease_expires_ts }]);

  await project.passTime(110);
  expect(await project.whois({ agent_name: 'Ann' })).toMatchObject({ liveness: 'stale' });
  await project.passTime(500);
  expect(await statusIn(project)).toBe('in_progress');
  await project.passTime(100);
  expect(await statusIn(project)).toBe('failed');
}

test('after a sleep, leases, their files and staleness have the time left that they had before it', async () => {
  const server = await start();
  const { project } = await annAtWork(server);
  moveClock(8 * HOUR);
  await expectStillAtWork(server, project);
});

test('after a sleep, a question has the time left that it had, and one that had run out gets its default', async () => {
  const server = await start();
  const project = await newProject(server, 'Ann');
  const ask = (timeout_seconds) =>
    project.ask_question({ sender_name: 'Ann', question: 'May I?', timeout_seconds, default_answer: 'No' });
  const [short, long] = [await ask(100), await ask(600)];
  const defaulted = async () => {
    await sweep(server.services);
    return (await project.inbox('Ann')).map(({ reply_to }) => reply_to);
  };
  await project.passTime(200);
  moveClock(8 * HOUR);
  await project.passTime(300);
  expect(await defaulted()).toEqual([short.id]);
  await project.passTime(110);
  expect(await defaulted()).toEqual([long.id, short.id]);
});

describe('a gap', { tags: 'slow' }, () => {
  test('leaves an ended lease ended, a paused one paused, and other reservations and locks to their TTL', async () => {
    const server = await start();
    const { project, claim_token } = await annAtWork(server);
    await project.register_agent({ name: 'Cy' });
    for (const [agent_name, lease_seconds] of [
      ['Bob', 30],
      ['Cy', 900],
    ]) {
      await project.create_task({ agent_name: 'Lead', subject: agent_name, paths: [agent_name] });
      await project.claim_task({ agent_name, lease_seconds });
    }
    await project.report_status({ agent_name: 'Cy', state: 'hil', reason: 'May I?' });
    await project.reserve('Lead', 'docs/**', { ttl_seconds: HOUR });
    await project.reserve_edited_files({ agent_name: 'Lead', files: ['README.md'] });
    await project.acquire_lock({ agent_name: 'Lead', lock: 'build', ttl_seconds: HOUR });
    await project.passTime(60);

    moveClock(8 * HOUR);
    expect([await project.held(), (await project.list_waits()).locks]).toEqual([['src/**', 'Cy'], []]);
    expect((await project.list_tasks()).items).toMatchObject([
      { status: 'in_progress' },
      { status: 'pending' },
      { lease_expires_ts: expect.stringMatching(/^9999/) },
    ]);
    await project.finish_task({ task_id: 1, claim_token, status: 'completed' });
  });

  test('that falls just before a write reads the clock is made up for too', async () => {
    const server = await start();
    const { project } = await annAtWork(server);
    const { run } = Backend.prototype;
    vi.spyOn(Backend.prototype, 'run').mockImplementation(function (statements, prepare) {
      if (aheadMs === 0 && statements[0].sql.startsWith('begin')) moveClock(8 * HOUR);
      return run.call(this, statements, prepare);
    });
    await expectStillAtWork(server, project);
    expect(aheadMs).toBeGreaterThan(0);
  });

  test('leaves a waiting call in the queue', async () => {
    const server = await start();
    const { project, claim_token } = await annAtWork(server);
    const waiting = project.reserve('Bob', 'src/a.ts', { wait_seconds: 50 });
    await expect.poll(async () => (await project.list_waits()).waits).toHaveLength(1);
    moveClock(8 * HOUR);
    await sweep(server.services);
    await project.finish_task({ task_id: 1, claim_token, status: 'completed' });
    await waitersReach(server, 0);
    expect((await waiting).granted).toHaveLength(1);
  });

  test.for([
    ['that recorded it', () => {}],
    ['of the first release, which recorded nothing', (file) => rmSync(file)],
    ['whose record a power cut has emptied', (file) => writeFileSync(file, '\0'.repeat(25))],
  ])('between a stop and a start is made up for once, in a folder %s', async ([, spoil]) => {
    const before = await start();
    const { project } = await annAtWork(before);
    await before.stop();
    spoil(join(before.storage.dataDir, 'last-awake'));
    moveClock(8 * HOUR);
    await (await start(before.storage)).stop();
    await expectStillAtWork(await start(before.storage), project);
  });

  test('whose recorded start is too early revives no lease whose files another agent has', async () => {
    const before = await start();
    const { project } = await annAtWork(before);
    await project.passTime(710);
    await project.reserve('Bob', 'src/a.ts', { ttl_seconds: 24 * HOUR });
    await before.stop();
    writeFileSync(join(before.storage.dataDir, 'last-awake'), new Date(Date.now() - HOUR * 1000).toISOString());
    moveClock(8 * HOUR);
    const after = inProject(await start(before.storage), project.key);
    expect([await statusIn(after), await after.held()]).toMatchObject(['failed', ['src/a.ts']]);
  });

  test('never starts before a write in another project, which may be nested and have taken the files', async () => {
    const before = await start();
    const { project } = await annAtWork(before);
    await project.passTime(710);
    await newProject(before, 'Cy');
    await before.stop();
    writeFileSync(join(before.storage.dataDir, 'last-awake'), new Date(Date.now() - HOUR * 1000).toISOString());
    moveClock(8 * HOUR);
    expect(await inProject(await start(before.storage), project.key).held()).toEqual([]);
  });

  test('is not made by a clock that is set back, or set right again', async () => {
    const server = await start();
    const { project } = await annAtWork(server);
    const times = async () => {
      const { last_active_ts, tasks } = await project.whois({ agent_name: 'Ann' });
      return [last_active_ts, tasks[0].lease_expires_ts];
    };
    const before = await times();
    moveClock(-8 * HOUR);
    expect(await times()).toEqual(before);
    moveClock(8 * HOUR);
    expect(await statusIn(project)).toBe('in_progress');
    await project.passTime(901);
    expect(await statusIn(project)).toBe('failed');
  });

  test.for(['SIGSTOP', 'SIGKILL'])('after a real %s costs no task', async (signal) => {
    let server = await spawnServer();
    const project = await newProject(server, 'Ann');
    await project.create_task({ agent_name: 'Ann', subject: 'Once', max_attempts: 1 });
    const { task, claim_token } = await project.claim_task({ agent_name: 'Ann', lease_seconds: 5 });
    server.child.kill(signal);
    await expect.poll(Date.now).toBeGreaterThan(Date.parse(task.lease_expires_ts));
    if (signal === 'SIGSTOP') server.child.kill('SIGCONT');
    else server = await spawnServer({ storage: server.storage });
    const finish = { task_id: 1, claim_token, status: 'completed' };
    await inProject(server, project.key).finish_task(finish);
  });
});
