// Projects with thousands of tasks and agents. Their rows are written directly, before the server starts.
import { randomBytes } from 'node:crypto';
import { sql } from 'drizzle-orm';
import { startServer } from '../../apps/server/src/server.ts';
import { addSmallProjects, addTasks, addWorkers, analyse, CHAINED, IN_SRC } from '../../test/support/large-projects.ts';
import { call } from '../load.js';
import { newTeam } from '../team.js';
import { range, refused } from './support.js';

const LEASES_END_MS = 10_000;

const urlOf = (server) => `${server.url}/v1/projects/large`;

/** Fills the project `large`, beside 200 small ones. */
const seedWith = (fill) => async (storage) => {
  const server = await startServer({ port: 0, storage, logger: { level: 'error' } });
  await newTeam(server, 'large', ['lead', 'Ann']);
  const { db, projects } = server.services;
  await addSmallProjects(db, 200);
  await fill(db, (await projects.require('large')).id);
  await analyse(db);
  await server.stop();
};

export const taskCases = [
  {
    name: 'a new dependency and a blocked claim in a chain of 4,000 tasks',
    seed: seedWith((db, id) => addTasks(db, id, 4000, CHAINED)),
    prepare: (server) => async () => {
      await call(`${urlOf(server)}/tasks/3400`, { agent_name: 'lead', depends_on: [3398] }, { method: 'PATCH' });
      await refused('task_blocked', `${urlOf(server)}/tasks/claim`, { agent_name: 'Ann', task_id: 4000 });
    },
  },
  {
    name: 'a claim among 20,000 ready tasks whose files are held',
    seed: seedWith((db, id) => addTasks(db, id, 20_000, IN_SRC)),
    async prepare(server) {
      await call(`${urlOf(server)}/reservations`, { agent_name: 'lead', paths: ['src/**'] });
      return async () => {
        const answer = await call(`${urlOf(server)}/tasks/claim`, { agent_name: 'Ann' });
        if (JSON.parse(answer).why?.code !== 'files_held') throw new Error(`The claim got ${answer}`);
      };
    },
  },
  {
    name: 'creating 1,000 tasks with 2 MB of text and 10,000 dependencies, beside 20,000 others',
    seed: seedWith((db, id) => addTasks(db, id, 20_000, CHAINED)),
    prepare(server) {
      const tasks = Array.from({ length: 1000 }, (_, n) => ({
        key: `plan-${n}`,
        subject: `Step ${n}`,
        description: randomBytes(850).toString('hex'),
        depends_on_keys: Array.from({ length: n < 500 ? 0 : 20 }, (_, back) => `plan-${n - 1 - back}`),
      }));
      return () => call(`${urlOf(server)}/tasks/batch`, { agent_name: 'lead', tasks });
    },
  },
  {
    name: '300 leases that run out together, with 20,000 tasks pending',
    seed: seedWith(async (db, id) => {
      await addWorkers(db, id, 300);
      await addTasks(db, id, 300);
      await addTasks(db, id, 20_000, CHAINED);
    }),
    async prepare(server) {
      const url = urlOf(server);
      // Claims take time, so each lease is cut to end within the same second.
      const end = Date.now() + LEASES_END_MS;
      for (let n = 1; n <= 300; n++) {
        const lease_seconds = Math.max(1, Math.ceil((end - Date.now()) / 1000));
        await call(`${url}/tasks/claim`, { agent_name: `worker-${n}`, task_id: n, lease_seconds });
      }
      return async () => {
        for (let after = 0, lost = 0; lost < 300; ) {
          const page = JSON.parse(await call(`${url}/events?types=task.requeued&wait_seconds=50&after=${after}`));
          if (page.events.length === 0) throw new Error(`Only ${lost} leases ran out.`);
          [after, lost] = [page.next_cursor, lost + page.events.length];
        }
      };
    },
  },
  {
    name: 'finishing a task on which 20,000 others depend, and claiming the next',
    seed: seedWith((db, id) =>
      addTasks(db, id, 20_001, { ready: 'n = 1', depends_on: `case when n > 1 then array[1] else '{}' end` }),
    ),
    async prepare(server) {
      const claim = async () => JSON.parse(await call(`${urlOf(server)}/tasks/claim`, { agent_name: 'Ann' }));
      const { claim_token } = await claim();
      return async () => {
        await call(`${urlOf(server)}/tasks/1/finish`, { claim_token, status: 'completed' });
        if ((await claim()).task?.id !== 2) throw new Error('The first dependent was not claimed.');
      };
    },
  },
  {
    name: 'completing the last of 1,000 tasks, on all of which 200 others depend',
    seed: seedWith(async (db, id) => {
      await addTasks(db, id, 1000, {
        status: `case when n < 1000 then 'completed' else 'pending' end`,
        ready: 'n = 1000',
      });
      await addTasks(db, id, 200, { ready: 'false', depends_on: 'array(select generate_series(1, 1000))' });
    }),
    prepare: (server) => async () => {
      await call(`${urlOf(server)}/tasks/1000`, { agent_name: 'lead', status: 'completed' }, { method: 'PATCH' });
      if (!JSON.parse(await call(`${urlOf(server)}/tasks/1200`)).task.ready) throw new Error('The last is not ready.');
    },
  },
  {
    name: 'redacting a task whose mail has 40 replies of 250 KB',
    seed: seedWith((db, id) => addTasks(db, id, 1, { reviewer: `'lead'` })),
    async prepare(server) {
      const url = urlOf(server);
      const { claim_token } = JSON.parse(await call(`${url}/tasks/claim`, { agent_name: 'Ann' }));
      await call(`${url}/tasks/1/finish`, { claim_token, status: 'completed' });
      const [{ id }] = JSON.parse(await call(`${url}/agents/lead/inbox`)).items;
      const body_md = range(7500, (n) => `src/part${n % 97}/file${n}.ts passed`).join('\n');
      for (let n = 0; n < 40; n++) await call(`${url}/messages/${id}/replies`, { sender_name: 'lead', body_md });
      return () => call(`${url}/tasks/1/redact`, {});
    },
  },
  {
    name: 'a report on 20,000 finished tasks',
    seed: seedWith(async (db, id) => {
      await addTasks(db, id, 20_000, { status: `'completed'`, ready: 'false', owner: `'Ann'` });
      await db.query(sql`
        insert into agent_mail.attempts (project_id, task_id, number, agent_name, started_ts, ended_ts, outcome, result)
        select project_id, id, 1, 'Ann', now(), now(), 'completed', repeat('Done. ', 200)
        from agent_mail.tasks where project_id = ${id}`);
    }),
    prepare: (server) => () => call(`${urlOf(server)}/report`),
  },
  {
    name: 'deleting a project of 5,000 agents and 20,000 tasks',
    seed: seedWith(async (db, id) => {
      await addWorkers(db, id, 5000);
      await addTasks(db, id, 20_000);
    }),
    prepare: (server) => () => call(`${urlOf(server)}?confirm=large`, undefined, { method: 'DELETE' }),
  },
];
