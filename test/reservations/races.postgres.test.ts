import { beforeAll, expect, test } from 'vitest';
import { inProject, newProject } from '../support/project.ts';
import { spawnServer } from '../support/server.ts';

const NAMES = Array.from({ length: 32 }, (_, n) => `agent-${n}`);
let sides;

beforeAll(async () => {
  const first = await spawnServer();
  const second = await spawnServer({ storage: first.storage });
  const project = await newProject(first, ...NAMES);
  sides = [project, inProject(second, project.key)];
});

async function race(names, act) {
  const outcomes = await Promise.allSettled(names.map((name, n) => act(sides[n % 2], name, n)));
  return {
    winners: outcomes.flatMap(({ value }) => value ?? []),
    codes: outcomes.flatMap(({ reason }) => reason?.code ?? []),
  };
}

test('32 agents racing for overlapping patterns through two servers give one winner in each of 30 rounds', async () => {
  for (let round = 0; round < 30; round++) {
    const shapes = [
      `r${round}/**`,
      `r${round}/api/x.ts`,
      `r${round}/*/x.*`,
      `r${round}/{api,web}`,
      `R${round}/api/[w-y].ts`,
      `*${round}/api/*.ts`,
    ];
    const { winners, codes } = await race(NAMES, (project, name, n) =>
      project.reserve(name, [`own/${name}.md`, shapes[(n + round) % 6]]),
    );
    expect([winners.length, codes]).toEqual([1, Array(31).fill('reservation_conflict')]);
    const [{ granted }] = winners;
    expect((await sides[round % 2].list_file_reservations()).items).toEqual(granted);
    await sides[0].release_file_reservations({ agent_name: granted[0].agent_name });
  }
});

test('of twenty agents that ask for one path at once, one wins', async () => {
  const { winners } = await race(NAMES.slice(0, 20), (project, name) => project.reserve(name, 'one.ts'));
  expect(winners).toHaveLength(1);
});

test('of twenty claims on one task, one wins', async () => {
  const { task } = await sides[0].create_task({ agent_name: 'human', subject: 'wanted' });
  const { winners, codes } = await race(NAMES.slice(0, 20), (project, agent_name) =>
    project.claim_task({ agent_name, task_id: task.id }),
  );
  expect([winners.length, codes]).toEqual([1, Array(19).fill('claim_conflict')]);
});

test('one idempotency key through two servers gives one message', async () => {
  const { winners } = await race(NAMES, (project) =>
    project.send_message({ sender_name: 'human', to: ['agent-0'], body_md: 'once' }, { idempotencyKey: 'k' }),
  );
  expect([winners.length, new Set(winners.map(({ id }) => id)).size]).toEqual([32, 1]);
});
