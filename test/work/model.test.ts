// @module-tag slow
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';

// Nobody goes stale, so that what the sweeper has announced so far decides nothing.
const server = useServer({ staleSeconds: 1_000_000 });
const AGENTS = ['a', 'b', 'c'];
/** Each pattern, as the set of files that it covers. */
const FILES = { 'x/1.ts': [1], 'x/2.ts': [2], 'x/**': [1, 2], 'y/3.ts': [3], '**/*.ts': [1, 2, 3] };
const TASKS = [
  { paths: ['x/1.ts'], depends_on: [], priority: 2, reviewer: 'c' },
  { paths: ['x/**'], depends_on: [], priority: 2 },
  { paths: ['y/3.ts'], depends_on: [1], priority: 0 },
  { paths: [], depends_on: [], priority: 1, reviewer: 'human' },
];
const MAX_ATTEMPTS = 2;
const overlaps = (a, b) => FILES[a].some((file) => FILES[b].includes(file));

/** The rules in their plainest form. Each step returns what the service must answer. */
class Model {
  tasks = TASKS.map((task, n) => ({
    ...task,
    id: n + 1,
    status: 'pending',
    owner: null,
    assignee: null,
    attempt: 0,
    history: [],
  }));
  reserved = [];
  retired = new Set();
  claims = [];

  get held() {
    const running = this.tasks.filter(({ status }) => status === 'in_progress');
    return [
      ...this.reserved,
      ...running.flatMap(({ owner, paths }) => paths.map((path) => ({ agent: owner, path, exclusive: true }))),
    ];
  }
  isFree(agent, path, exclusive) {
    return !this.held.some(
      (held) => held.agent !== agent && (exclusive || held.exclusive) && overlaps(path, held.path),
    );
  }
  isReady({ status, depends_on }) {
    return status === 'pending' && depends_on.every((id) => this.tasks[id - 1].status === 'completed');
  }
  end(task, status, outcome) {
    task.history.at(-1).outcome = outcome;
    Object.assign(task, { status, claim: undefined, owner: status === 'pending' ? null : task.owner });
  }

  reserve({ agent, path, exclusive }) {
    if (this.retired.has(agent)) return 'forbidden';
    if (!this.isFree(agent, path, exclusive)) return 'reservation_conflict';
    this.reserved = [
      ...this.reserved.filter((held) => held.agent !== agent || held.path !== path),
      { agent, path, exclusive },
    ];
    return 'ok';
  }
  release({ agent }) {
    const count = this.reserved.length;
    this.reserved = this.reserved.filter((held) => held.agent !== agent);
    return count - this.reserved.length;
  }
  claim({ agent }) {
    if (this.retired.has(agent)) return 'forbidden';
    const own = this.tasks.find(({ status, owner }) => status === 'in_progress' && owner === agent);
    const [next] = this.tasks
      .filter((task) => this.isReady(task) && (task.assignee ?? agent) === agent && task.reviewer !== agent)
      .filter(({ paths }) => paths.every((path) => this.isFree(agent, path, true)))
      .sort((a, b) => !a.assignee - !b.assignee || a.priority - b.priority || a.id - b.id);
    const task = own ?? next;
    if (task && !own) {
      Object.assign(task, { status: 'in_progress', owner: agent, attempt: task.attempt + 1, claim: { task, agent } });
      task.assignee = null;
      task.history.push({ agent_name: agent, outcome: null });
      this.claims.push(task.claim);
    }
    return task?.id ?? null;
  }
  finish({ pick, status }) {
    const claim = this.claims.at(-1 - (pick % this.claims.length));
    if (!claim) return 'skipped';
    if (claim.outcome) return claim.outcome === status ? 'ok' : 'already_finished';
    const { task } = claim;
    if (task.claim !== claim) return task.owner && task.owner !== claim.agent ? 'claim_conflict' : 'lease_expired';
    claim.outcome = status;
    this.end(
      task,
      status === 'completed' && task.reviewer ? 'in_review' : status,
      status === 'pending' ? 'given_back' : status,
    );
    return 'ok';
  }
  review({ reviewed, reviewer, verdict }) {
    const task = this.tasks[reviewed - 1];
    const last = task.history.at(-1);
    if (task.status !== 'in_review') {
      if (last?.review?.by === reviewer && last.review.verdict === verdict) return 'ok';
      return last?.review || ['completed', 'failed'].includes(task.status) ? 'already_finished' : 'task_blocked';
    }
    if (![task.reviewer, 'human'].includes(reviewer)) return 'forbidden';
    last.review = { by: reviewer, verdict };
    if (verdict === 'approve') task.status = 'completed';
    else {
      Object.assign(task, {
        status: 'pending',
        owner: null,
        assignee: this.retired.has(task.owner) ? null : task.owner,
      });
    }
    return 'ok';
  }
  prioritise({ pick, priority }) {
    this.tasks[pick].priority = priority;
    return 'ok';
  }
  expire() {
    this.reserved = [];
    for (const task of this.tasks) {
      task.assignee = null;
      const used = task.history.filter(({ review }) => !review).length;
      if (task.claim) this.end(task, used < MAX_ATTEMPTS ? 'pending' : 'failed', 'lease_expired');
    }
    return 'ok';
  }
  retire({ agent }) {
    this.release({ agent });
    for (const task of this.tasks.filter(({ claim }) => claim?.agent === agent)) this.end(task, 'pending', 'retired');
    for (const task of this.tasks.filter(({ assignee }) => assignee === agent)) task.assignee = null;
    this.retired.add(agent);
    return 'ok';
  }
  register({ agent }) {
    this.retired.delete(agent);
    return 'ok';
  }
}

function stepsOn(project) {
  const claims = [];
  const ok = (call) => call.then(() => 'ok');
  return {
    reserve: ({ agent, path, exclusive }) => ok(project.reserve(agent, path, { exclusive })),
    release: async ({ agent }) => (await project.release_file_reservations({ agent_name: agent })).released,
    async claim({ agent }) {
      const { task, claim_token, resumed } = await project.claim_task({ agent_name: agent });
      if (task && !resumed) claims.push({ task_id: task.id, claim_token });
      return task?.id ?? null;
    },
    finish: async ({ pick, status }) =>
      claims.length > 0 ? ok(project.finish_task({ ...claims.at(-1 - (pick % claims.length)), status })) : 'skipped',
    review: ({ reviewed, reviewer, verdict }) =>
      ok(project.review_task({ task_id: reviewed, agent_name: reviewer, verdict })),
    prioritise: ({ pick, priority }) => ok(project.update_task({ agent_name: 'human', task_id: pick + 1, priority })),
    expire: () => ok(project.passTime(3600)),
    retire: ({ agent }) => ok(project.retire_agent({ agent_name: agent })),
    register: ({ agent }) => ok(project.register_agent({ name: agent })),
  };
}

const step = fc.record({
  name: fc.constantFrom(
    ...'claim claim claim claim finish finish finish finish reserve reserve release expire expire retire register'.split(
      ' ',
    ),
    ...'review review review review prioritise'.split(' '),
  ),
  agent: fc.constantFrom(...AGENTS),
  path: fc.constantFrom(...Object.keys(FILES)),
  exclusive: fc.boolean(),
  pick: fc.nat(2),
  status: fc.constantFrom('completed', 'completed', 'completed', 'failed', 'pending'),
  reviewed: fc.constantFrom(1, 4),
  reviewer: fc.constantFrom('human', 'human', 'c'),
  verdict: fc.constantFrom('approve', 'send_back', 'send_back'),
  priority: fc.nat(4),
});

test('random claims, finishes, reviews, priorities, expiries, reservations, releases and retirements follow a simple model', async () => {
  const answers = new Set();
  async function followsModel(steps) {
    const project = await newProject(server, ...AGENTS);
    for (const task of TASKS)
      await project.create_task({ agent_name: 'human', subject: 'work', max_attempts: MAX_ATTEMPTS, ...task });
    const [model, real] = [new Model(), stepsOn(project)];
    for (const next of steps) {
      const answer = await real[next.name](next).catch((error) => error.code);
      expect(answer).toBe(model[next.name](next));
      answers.add(answer);

      const held = (await project.list_file_reservations()).items.map(
        (row) => `${row.agent_name} ${row.path_pattern} ${row.exclusive}`,
      );
      expect(held.sort()).toEqual(
        model.held.map(({ agent, path, exclusive }) => `${agent} ${path} ${exclusive}`).sort(),
      );
      expect((await project.list_tasks()).items).toMatchObject(
        model.tasks.map((task) => ({
          status: task.status,
          owner: task.owner,
          assignee: task.assignee,
          attempt: task.attempt,
          ready: model.isReady(task),
        })),
      );
    }
    for (const { id, history } of model.tasks) {
      expect((await project.read_task({ task_id: id })).attempts).toMatchObject(history);
      for (const { review } of history) answers.add(review?.verdict);
    }
  }
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 35, maxLength: 45 }), followsModel), {
    seed: 12,
    numRuns: 20,
  });
  expect([...answers]).toEqual(
    expect.arrayContaining([
      'forbidden',
      'reservation_conflict',
      'claim_conflict',
      'lease_expired',
      'already_finished',
      'approve',
      'send_back',
      null,
    ]),
  );
});
