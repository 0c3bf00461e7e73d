import { cleanPattern, overlap } from '@agent-mail/paths';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inProject, newProject, refusal } from '../support/project.ts';
import { spawnServer } from '../support/server.ts';

const TASK_COUNT = 200;
const WORKERS = Array.from({ length: 20 }, (_, n) => `worker-${n}`);
const isDoomed = (n) => n % 4 === 0;

function planTasks() {
  const dice = fc.sample(fc.tuple(fc.nat(24), fc.nat(3), fc.nat(), fc.nat()), {
    seed: 5,
    numRuns: TASK_COUNT,
    unbiased: true,
  });
  return dice.map(([folder, shape, ...picks], n) => ({
    paths: [[`m${folder}/**`, `m${folder}/a.ts`, `m${folder}/*.css`, `m{${folder},${folder + 1}}/*.ts`][shape]],
    depends_on: n < 30 ? [] : picks.map((pick) => 1 + (pick % n)),
  }));
}

/** Replays the history, which is in commit order, and fails on the first broken promise. */
function checkHistory(events, plan) {
  const patternsOf = (id) => plan[id - 1].paths.map((path) => cleanPattern(path, { roots: [] }));
  const [live, completed] = [new Set(), new Set()];
  for (const { type, data } of events) {
    const id = data.task_id;
    if (type === 'task.claimed') {
      expect([live.has(id), completed.has(id)]).toEqual([false, false]);
      expect(plan[id - 1].depends_on.filter((dependency) => !completed.has(dependency))).toEqual([]);
      expect(
        [...live].filter((other) => patternsOf(other).some((a) => patternsOf(id).some((b) => overlap(a, b)))),
      ).toEqual([]);
      live.add(id);
    } else expect(live.delete(id)).toBe(true);
    if (data.status === 'completed') completed.add(id);
  }
  expect(completed.size).toBe(TASK_COUNT);
}

test('20 workers on two servers drain 200 overlapping, dependent tasks while five of them stop responding', {
  timeout: 180_000,
}, async () => {
  const first = await spawnServer();
  const second = await spawnServer({ storage: first.storage });
  const project = await newProject(first, ...WORKERS);
  const plan = planTasks();
  for (const task of plan)
    await project.create_task({ agent_name: 'human', subject: 'work', max_attempts: 10, ...task });

  const [completions, abandoned] = [[], []];
  const drained = new AbortController();
  async function work(agent_name, n) {
    const side = n % 2 ? project : inProject(second, project.key);
    while (!drained.signal.aborted) {
      const input = { agent_name, wait_seconds: 50, lease_seconds: isDoomed(n) ? 1 : 900 };
      const claim = await side
        .claim_task(input, { signal: drained.signal })
        .catch((error) => (drained.signal.aborted ? {} : Promise.reject(error)));
      if (!claim.task) continue;
      const finish = () =>
        side.finish_task({
          task_id: claim.task.id,
          claim_token: claim.claim_token,
          status: 'completed',
          result: agent_name,
        });
      if (isDoomed(n)) return abandoned.push(finish);
      if (completions.push((await finish()).task) === TASK_COUNT) drained.abort();
    }
  }
  await Promise.all(WORKERS.map(work));

  expect(abandoned).toHaveLength(5);
  for (const finish of abandoned) await refusal(finish(), 'claim_conflict');
  expect((await project.list_tasks()).items).toEqual(completions.sort((a, b) => a.id - b.id));
  const history = await project.read_events({ types: ['task.claimed', 'task.finished', 'task.requeued'], limit: 500 });
  expect(history.has_more).toBe(false);
  checkHistory(history.events, plan);
  expect(await project.held()).toEqual([]);
});
