// @module-tag slow
// What task calls, the sweeper and a deletion cost in a large project, in rows and pages. Each bound lies far below
// what work that grows with the square would take.
import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Caller } from '../../apps/server/src/caller.ts';
import { openDatabase } from '../../apps/server/src/db/open.ts';
import { Dispatcher } from '../../apps/server/src/dispatcher.ts';
import { sweep } from '../../apps/server/src/oversight/sweeper.ts';
import { createServices } from '../../apps/server/src/services.ts';
import { DEFAULT_TIMINGS } from '../../apps/server/src/timings.ts';
import { costOf, meter } from '../support/cost.ts';
import {
  addReservations,
  addSmallProjects,
  addTasks,
  addWorkers,
  analyse,
  CHAINED,
  IN_SRC,
  leasedFor,
} from '../support/large-projects.ts';
import { refusal } from '../support/project.ts';
import { newStorage } from '../support/server.ts';

const TASKS = 3000;
const NO_AUTOVACUUM = sql`
  do $$ declare name text; begin
    for name in select tablename from pg_tables where schemaname = 'agent_mail' loop
      execute format('alter table agent_mail.%I set (autovacuum_enabled = false)', name);
    end loop;
  end $$`;

describe.each(['never', 'while all projects were small', 'with the large project'])(
  'with tables analysed %s',
  (when) => {
    let services;
    let dispatcher;
    let db;
    let projects = 0;

    /** A project with the agents `lead` and `Ann`, and what `fill` adds. */
    async function projectWith(fill) {
      const key = `project-${++projects}`;
      const call = (name, input) =>
        dispatcher.dispatch({ caller: Caller.admin, log: console }, name, { project_key: key, ...input });
      for (const name of ['lead', 'Ann']) await call('register_agent', { name });
      const { id } = await services.projects.require(key);
      await fill(id);
      if (when === 'with the large project') await analyse(db);
      const count = async (rows) =>
        (await db.query(sql.raw(`select count(*) from agent_mail.${rows} and project_id = ${id}`)))[0].count;
      return { key, call, count };
    }

    beforeAll(async () => {
      db = await openDatabase(await newStorage(), console, { ...DEFAULT_TIMINGS, embeddedMaintenanceMs: 3_600_000 });
      await db.query(NO_AUTOVACUUM);
      services = createServices(db, { staleSeconds: 3600, timings: { claimSearchMs: 60_000 } }, console);
      dispatcher = new Dispatcher(services, () => {});
      // Writes keep the plans that they make now, for tables that are all but empty.
      const { call } = await projectWith((id) => addTasks(db, id, 3, CHAINED));
      await refusal(call('update_task', { agent_name: 'lead', task_id: 1, depends_on: [3] }), 'invalid_input');
      await refusal(call('claim_task', { agent_name: 'Ann', task_id: 3 }), 'task_blocked');
      await call('create_task', { agent_name: 'lead', subject: 'more', depends_on: [3] });
      await call('create_tasks', { agent_name: 'lead', tasks: [{ key: 'k', subject: 'more', depends_on: [3] }] });
      await call('claim_task', { agent_name: 'Ann' });
      await addSmallProjects(db, 200);
      if (when !== 'never') await analyse(db);
      meter(db.engine);
    });

    afterAll(async () => {
      await Promise.all([services.feed.stop(), services.revocations.stop()]);
      await db.engine.close();
    });

    test('a walk along a chain of tasks takes a few pages for each, and no other call walks it', async () => {
      const { call } = await projectWith((id) => addTasks(db, id, TASKS, CHAINED));
      const walks = [
        () => refusal(call('update_task', { agent_name: 'lead', task_id: 1, depends_on: [TASKS] }), 'invalid_input'),
        () => call('update_task', { agent_name: 'lead', task_id: TASKS - 600, depends_on: [TASKS - 602] }),
        () => refusal(call('claim_task', { agent_name: 'Ann', task_id: TASKS }), 'task_blocked'),
      ];
      for (const walk of walks) {
        const { scanned, pages } = await costOf(walk);
        expect(scanned).toBeGreaterThan(TASKS / 2);
        expect(scanned).toBeLessThan(3 * TASKS);
        expect(pages).toBeLessThan(8 * TASKS);
      }

      const others = await costOf(async () => {
        await call('update_task', { agent_name: 'lead', task_id: TASKS - 1, depends_on: [TASKS - 3] });
        await call('create_task', { agent_name: 'lead', subject: 'last', depends_on: [TASKS] });
        await call('update_task', { agent_name: 'lead', task_id: TASKS + 1, depends_on: [TASKS - 1] });
        const { claim_token } = await call('claim_task', { agent_name: 'Ann' });
        await call('finish_task', { task_id: 1, claim_token, status: 'completed' });
        expect((await call('read_task', { task_id: 2 })).task.ready).toBe(true);
      });
      expect(others.scanned).toBeLessThan(TASKS / 3);
    });

    test('1,000 new tasks take a few round trips, and new tasks read no older ones', async () => {
      const { call } = await projectWith((id) => addTasks(db, id, TASKS, CHAINED));
      const create = (length, name) => {
        const tasks = Array.from({ length }, (_, n) => ({
          key: `${name}-${n}`,
          subject: 'work',
          assignee: 'Ann',
          paths: [`src/${n}`],
          ...(n % 2 === 1 && { depends_on: [n], depends_on_keys: [`${name}-${n - 1}`] }),
        }));
        return costOf(() => call('create_tasks', { agent_name: 'lead', tasks }));
      };
      await create(10, 'first');
      const [many, few] = [await create(1000, 'many'), await create(10, 'few')];
      expect(many.trips).toBeLessThan(10);
      expect(many.scanned).toBeLessThan(10 * 1000);
      expect(few.scanned).toBeLessThan(TASKS / 3);
    });

    test('a claim goes through ready tasks that one reservation holds a page at a time, and reads each once', async () => {
      const { call } = await projectWith((id) => addTasks(db, id, TASKS, IN_SRC));
      await call('file_reservation_paths', { agent_name: 'lead', paths: ['src/**'] });
      const { scanned, atOnce, trips } = await costOf(async () => {
        const { why } = await call('claim_task', { agent_name: 'Ann' });
        expect(why).toMatchObject({ code: 'files_held', task_ids: [1, 2, 3, 4, 5] });
      });
      // A slow machine compares less of each page, and so takes more writes.
      expect(scanned).toBeLessThan(2 * TASKS + trips * 200);
      expect(atOnce.scanned).toBeLessThan(TASKS / 2);
      expect(atOnce.changed).toBeLessThan(600);

      await call('release_file_reservations', { agent_name: 'lead' });
      const first = await costOf(() => call('claim_task', { agent_name: 'Ann' }));
      expect(first.scanned).toBeLessThan(TASKS / 5);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('priorities, keys, threads and waits are read without a look at the other tasks', async () => {
      const { call } = await projectWith(async (id) => {
        await addTasks(db, id, TASKS, {
          ...IN_SRC,
          priority: `4 - 5 * (n - 1) / ${TASKS}`,
          key: `'k' || n`,
          thread_id: `'t' || n / 10`,
        });
        await addTasks(db, id, TASKS, { ready: 'false', depends_on: 'array[n]' });
      });
      const { scanned } = await costOf(async () => {
        await call('create_task', {
          agent_name: 'lead',
          subject: 'urgent',
          key: 'new',
          priority: 0,
          reviewer: 'lead',
          assignee: 'Ann',
        });
        const { task, claim_token } = await call('claim_task', { agent_name: 'Ann' });
        await call('finish_task', { task_id: task.id, claim_token, status: 'completed' });
        await call('review_task', { task_id: task.id, agent_name: 'lead', verdict: 'approve' });
        expect((await call('claim_task', { agent_name: 'Ann' })).task.id).toBe(TASKS * 0.8 + 1);
        expect((await call('list_tasks', { key: `k${TASKS}` })).items).toHaveLength(1);
        expect((await call('list_tasks', { thread_id: 't200' })).items).toHaveLength(10);
        await call('read_task', { task_id: 2 * TASKS });
        await call('whois', { agent_name: 'Ann' });
      });
      expect(scanned).toBeLessThan(TASKS / 2);
      const page = await costOf(() => call('list_tasks', { after_id: TASKS - 250 }));
      expect(page.scanned).toBeLessThan(3 * TASKS);
      const search = await costOf(() => call('list_tasks', { query: 'urgent' }));
      expect(search.atOnce.scanned).toBeLessThan(TASKS);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('retired agents add no look at the tasks to a status, and a report looks at each a few times', async () => {
      const { call } = await projectWith(async (id) => {
        await addWorkers(db, id, 100);
        await db.query(
          sql`update agent_mail.agents set retired_ts = now() where project_id = ${id} and name like 'worker-%'`,
        );
        await addTasks(db, id, TASKS, { assignee: `case when n = 1 then 'worker-7' else 'Ann' end`, thread_id: `'t'` });
      });
      const status = await costOf(async () => {
        expect((await call('project_status')).attention).toMatchObject([{ kind: 'task_unclaimable', task_id: 1 }]);
      });
      expect(status.scanned).toBeLessThan(5 * TASKS);
      expect((await costOf(() => call('read_report', { thread_id: 't' }))).scanned).toBeLessThan(10 * TASKS);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('thousands of direct dependents become ready in steps, with a few looks at each', async () => {
      const { call, count } = await projectWith(async (id) => {
        await addTasks(db, id, 1);
        await addTasks(db, id, TASKS, { ready: 'false', depends_on: `'{1}'` });
      });
      const { claim_token } = await call('claim_task', { agent_name: 'Ann' });
      const { scanned, atOnce } = await costOf(async () => {
        await call('finish_task', { task_id: 1, claim_token, status: 'completed' });
        await sweep(services);
      });
      expect(await count('tasks where ready')).toBe(TASKS);
      expect(atOnce.changed).toBeLessThan(1000);
      expect(scanned).toBeLessThan(20 * TASKS);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('tasks that each wait for a whole phase are checked a few at a time, also when their leases run out', async () => {
      const phase = `array(select generate_series(1, 500))`;
      const { call, count } = await projectWith(async (id) => {
        await addWorkers(db, id, 40);
        await addTasks(db, id, 500, {
          status: `case when n < 500 then 'completed' else 'pending' end`,
          ready: 'n = 500',
        });
        await addTasks(db, id, 60, { ready: 'false', depends_on: phase });
      });
      const completing = await costOf(async () => {
        await call('update_task', { agent_name: 'lead', task_id: 500, status: 'completed' });
        await call('read_task', { task_id: 1 });
      });
      expect(await count('tasks where ready')).toBe(60);

      await addTasks(db, (await call('read_project')).id, 40, { ...leasedFor(-1), depends_on: phase });
      const expiring = await costOf(() => call('read_task', { task_id: 1 }));
      expect(await count('tasks where ready')).toBe(100);
      for (const { atOnce } of [completing, expiring]) expect(atOnce.scanned).toBeLessThan(15_000);

      await sweep(services);
      expect(await count(`messages where subject ~ 'ready to claim'`)).toBe(11);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('tasks with many dependencies that were sent back return to the pool a few at a time', async () => {
      const { call, count } = await projectWith(async (id) => {
        await addTasks(db, id, 500, { status: `'completed'`, ready: 'false' });
        await addTasks(db, id, 60, {
          depends_on: 'array(select generate_series(1, 500))',
          assignee: `'Ann'`,
          returned_until: 'now()',
        });
      });
      const { atOnce } = await costOf(() => call('read_task', { task_id: 1 }));
      expect(await count('tasks where ready and assignee is null')).toBe(60);
      expect(atOnce.changed).toBeLessThan(60);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test("a task's long replies are redacted a few at a time", async () => {
      const { call, count } = await projectWith((id) => addTasks(db, id, 1, { reviewer: `'lead'` }));
      const { claim_token } = await call('claim_task', { agent_name: 'Ann' });
      await call('finish_task', { task_id: 1, claim_token, status: 'completed' });
      const [{ id: message_id }] = (await call('fetch_inbox', { agent_name: 'lead' })).items;
      const body_md = 'ok '.repeat(25_000);
      for (let n = 0; n < 12; n++) await call('reply_message', { sender_name: 'lead', message_id, body_md });
      const { atOnce } = await costOf(() => call('redact_task', { task_id: 1 }));
      expect(await count(`messages where subject ~ '^Re: .*redacted'`)).toBe(12);
      expect(atOnce.changed).toBeLessThan(12);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('300 leases that run out together are settled in steps, with no look at the pending tasks', async () => {
      const { call, count } = await projectWith(async (id) => {
        await addWorkers(db, id, 300);
        await addTasks(db, id, 300, { ...leasedFor(-1), max_attempts: '1 + n % 2' });
        await addTasks(db, id, TASKS, CHAINED);
      });
      const { trips, scanned, atOnce } = await costOf(() => call('read_task', { task_id: 1 }));
      expect(trips).toBeLessThan(80);
      // With no statistics, the check of a foreign key may read through the project's 300 agents.
      expect(scanned).toBeLessThan(300 * (TASKS / 5));
      expect(atOnce.changed).toBeLessThan(1000);
      expect((await call('project_status')).task_counts).toMatchObject({
        in_progress: 0,
        failed: 150,
        pending: TASKS + 150,
      });
      expect(await count(`messages where subject ~ 'is pending again|has failed'`)).toBe(300);
      expect((await call('read_task', { task_id: 300 })).task.error).toContain('worker-300 was silent');
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('a sweep announces a crowd of stale agents and expired reservations in steps, and offers work to it', async () => {
      const { call, count } = await projectWith(async (id) => {
        await addWorkers(db, id, 500, { silentSeconds: 7200 });
        await addReservations(db, id, 500, 2, -1);
        await addTasks(db, id, 10, { offer_since: 'now()', offer_due_ts: 'now()' });
      });
      const { atOnce } = await costOf(() => sweep(services));
      expect(atOnce.changed).toBeLessThan(2500);
      expect(atOnce.scanned).toBeLessThan(20 * 500);
      expect(await count(`events where type = 'agent.stale'`)).toBe(500);
      expect(await count(`events where type = 'reservation.expired'`)).toBe(1000);
      expect(await count(`messages where subject ~ 'ready to claim'`)).toBe(10);
      await call('delete_project', { confirm: (await call('read_project')).slug });
    });

    test('a project of many agents and tasks is deleted in batches, with a few looks at each row', async () => {
      const { key, call, count } = await projectWith(async (id) => {
        await addWorkers(db, id, 1000);
        await addTasks(db, id, 2 * TASKS);
        await addReservations(db, id, 1000, 1, 3600);
      });
      const rows = 3 * 1000 + 2 * TASKS;
      const { scanned, changed, atOnce } = await costOf(() => call('delete_project', { confirm: key }));
      expect(changed).toBeGreaterThan(rows);
      expect(scanned).toBeLessThan(10 * rows);
      expect(atOnce.changed).toBeLessThanOrEqual(5000);
      expect([await count('tasks where true'), await count('project_logs where true')]).toEqual([0, 0]);
    });
  },
);
