import { LIMITS } from '@agent-mail/protocol';
import { describe, expect, test } from 'vitest';
import { readBeads } from './beads.ts';
import { compare } from './compare.ts';

const on = (depends_on_id, type = 'blocks') => ({ depends_on_id, type });
const childOf = (id) => on(id, 'parent-child');
const bead = (id, more, ...dependencies) => ({ id, title: `Do ${id}`, status: 'open', dependencies, ...more });
const epic = (id, ...dependencies) => bead(id, { issue_type: 'epic' }, ...dependencies);
const fileOf = (beads) => beads.map((one) => (typeof one === 'string' ? one : JSON.stringify(one))).join('\n');

const importOf = (beads, project) => compare(readBeads(fileOf(beads)), { tasks: [], agentNames: [], ...project });
const graphOf = ({ create }) => Object.fromEntries(create.map(({ entry }) => [entry.key, entry.depends_on_keys]));
const reasonsOf = ({ skipped }) => Object.fromEntries(skipped.map(({ item, reason }) => [item.key, reason]));
const task = (id, key, status, depends_on = []) => ({ id, key, status, depends_on });

function failureOf(beads) {
  try {
    importOf(beads);
  } catch ({ line, message }) {
    return `${line}: ${message}`;
  }
}

describe('fields', () => {
  test('a bead gives its id, title, priority and all of its texts', () => {
    const texts = { design: 'Use a queue.', acceptance_criteria: 'No loss.', notes: 'See #4.', labels: ['x'] };
    const { create } = importOf([
      bead('shop-a1b2.3', { title: ' Send\nmail ', priority: 0, description: null, ...texts }),
    ]);
    expect(create[0].entry).toEqual({
      key: 'shop-a1b2.3',
      subject: 'Send mail',
      description: '## Design\n\nUse a queue.\n\n## Acceptance criteria\n\nNo loss.\n\n## Notes\n\nSee #4.',
      priority: 0,
      depends_on_keys: [],
    });
  });

  test('only work that can be done now becomes a task, and all else has its reason', () => {
    const statuses = ['open', 'in_progress', 'blocked', 'hooked', 'closed', 'deferred', 'pinned', 'tombstone', 'qa'];
    const changes = importOf([
      ...statuses.map((status) => bead(status, { status })),
      ...['docs', 'epic', 'agent', 'message', 'convoy'].map((issue_type) => bead(issue_type, { issue_type })),
      bead('due', { defer_until: '2001-01-01T00:00:00Z', _type: 'issue' }),
      bead('not-due', { defer_until: '2999-01-01T00:00:00Z' }),
      { _type: 'memory', value: 'Tabs, not spaces' },
    ]);
    expect(Object.keys(graphOf(changes))).toEqual(['open', 'in_progress', 'blocked', 'hooked', 'docs', 'epic', 'due']);
    expect(reasonsOf(changes)).toEqual({
      closed: 'closed',
      deferred: 'deferred',
      pinned: 'pinned, which is not work',
      tombstone: 'deleted (a tombstone)',
      qa: 'in the unknown status "qa"',
      agent: 'of type agent, which is not work',
      message: 'of type message, which is not work',
      convoy: 'of type convoy, which is not work',
      'not-due': 'deferred until 2999-01-01',
      'line 17': 'a record of type "memory", which is not work',
    });
  });

  test('an assignee or owner counts only if it is an agent', () => {
    const { create, warnings } = importOf(
      [bead('a', { assignee: 'ANN' }), bead('b', { owner: 'ann' }), bead('c', { assignee: 'Jo', owner: 'Ann' })],
      { agentNames: ['Ann'] },
    );
    expect(create.map(({ entry }) => entry.assignee)).toEqual(['Ann', 'Ann', undefined]);
    expect(warnings).toEqual([expect.stringContaining('"Jo"')]);
  });

  test.each([9, -1, 1.5, 10, 'high'])('the priority %s is left out with a warning', (priority) => {
    const { create, warnings } = importOf([bead('a', { priority })]);
    expect([create[0].entry.priority, warnings]).toEqual([undefined, [expect.stringMatching(/^Line 1: the priority/)]]);
  });

  test('a long title stays whole in the description, and a long description is cut to fit with a warning', () => {
    const title = '語'.repeat(600);
    const { create, warnings } = importOf([bead('a', { title, description: '👩‍👩‍👧'.repeat(20_000) })]);
    const { subject, description } = create[0].entry;
    expect(subject).toHaveLength(LIMITS.subjectCharacters);
    expect(description).toMatch(new RegExp(`^${title}\n\n(👩‍👩‍👧)+\n\n\\[Cut short`, 'u'));
    expect(LIMITS.bodyBytes - Buffer.byteLength(description)).toSatisfy((left) => left >= 0 && left < 20);
    expect(warnings).toEqual(['Line 1: the description is over 256 KiB, and was cut short.']);
  });
});

describe('dependencies', () => {
  test('three types block, in any order of lines, and an unknown type is named', () => {
    const types = ['blocks', 'conditional-blocks', 'waits-for', 'related', 'discovered-from', 'tracks', 'blocked-by'];
    const changes = importOf([bead('a', {}, ...types.map((type) => on(type, type))), ...types.map((id) => bead(id))]);
    expect(graphOf(changes).a).toEqual(['blocks', 'conditional-blocks', 'waits-for']);
    expect(changes.warnings).toEqual([expect.stringContaining('type "blocked-by" (line 1) is unknown')]);
  });

  test('closed is met, and what is missing or deleted is a warning, unless it is a task here', () => {
    const changes = importOf(
      [
        bead('a', {}, on('closed'), on('missing'), on('deleted'), on('here')),
        bead('closed', { status: 'closed' }, on('nobody-cares')),
        bead('deleted', { status: 'tombstone' }),
      ],
      { tasks: [task(1, 'here', 'pending')] },
    );
    expect(graphOf(changes)).toEqual({ a: ['here'] });
    expect(changes.warnings).toEqual([
      'Line 1: "a" does not wait for "deleted", which is deleted (a tombstone).',
      'Line 1: "missing" is neither in the file nor a task here, so nothing waits for it.',
    ]);
  });

  test('the nearest epic is the thread, and what blocks a parent blocks all beneath it', () => {
    const changes = importOf([
      bead('leaf', {}, childOf('feature')),
      bead('feature', {}, childOf('inner')),
      epic('inner', childOf('outer')),
      epic('outer', on('first')),
      bead('first'),
      bead('orphan', {}, childOf('shut')),
      bead('shut', { status: 'closed', issue_type: 'epic' }, on('first')),
    ]);
    expect(graphOf(changes)).toEqual({ first: [], leaf: ['first'], feature: ['first'], orphan: [] });
    expect(changes.create.map(({ entry }) => entry.thread_id)).toEqual([undefined, 'inner', 'inner', 'shut']);
    expect(Object.keys(reasonsOf(changes))).toEqual(['inner', 'outer', 'shut']);
  });

  test('to wait for an epic is to wait for the work in it, or with none left for what it waits for', () => {
    const changes = importOf([
      bead('after', {}, on('e'), on('spent')),
      epic('e'),
      epic('sub', childOf('e')),
      bead('a', {}, childOf('e')),
      bead('b', {}, childOf('sub')),
      bead('chat', { issue_type: 'message' }, childOf('e')),
      epic('spent', on('c')),
      bead('done', { status: 'closed' }, childOf('spent')),
      bead('c'),
    ]);
    expect(graphOf(changes).after).toEqual(['a', 'b', 'c']);
  });

  test('a parent that waits for its children, or a child for its epic, is no cycle', () => {
    const changes = importOf([
      epic('e', on('a'), on('b')),
      bead('a', {}, childOf('e')),
      bead('b', {}, childOf('e'), on('e')),
      bead('parent', {}, on('child')),
      bead('child', {}, childOf('parent')),
    ]);
    expect(graphOf(changes)).toEqual({ a: [], b: [], parent: ['child'], child: [] });
    expect(changes.warnings).toEqual(['Line 3: "b" does not wait for "e", since it is part of that.']);
  });

  test('what waits for deferred work, or is part of it, is held back, unless that work is a task here', () => {
    const beads = [bead('c', {}, on('b')), bead('b', {}, on('a')), bead('a', { status: 'deferred' })];
    const changes = importOf([...beads, bead('part', {}, childOf('a'))]);
    const heldUp = 'held up by "a", which is deferred';
    expect([changes.create, reasonsOf(changes)]).toEqual([[], { a: 'deferred', b: heldUp, c: heldUp, part: heldUp }]);
    expect(graphOf(importOf(beads, { tasks: [task(1, 'a', 'pending')] }))).toEqual({ b: ['a'], c: ['b'] });
  });

  test('parents in a circle and a chain of 10,000 are read', () => {
    expect(graphOf(importOf([bead('a', {}, childOf('b')), bead('b', {}, childOf('a'))]))).toEqual({ a: [], b: [] });
    const chain = Array.from({ length: 10_000 }, (_, n) => bead(`t${n}`, {}, on(`t${n + 1}`)));
    expect(importOf(chain).create[0].entry.key).toBe('t9999');
  });
});

test('importing again completes only what is pending, dependents first, and says where the two disagree', () => {
  const closed = { status: 'closed' };
  const changes = importOf(
    [bead('a', closed), bead('b', closed), bead('held', closed), bead('old', {}, on('new')), bead('new')],
    {
      tasks: [
        task(1, 'a', 'pending'),
        task(2, 'b', 'pending', [1]),
        task(3, 'held', 'in_progress'),
        task(4, 'old', 'pending'),
      ],
    },
  );
  expect(changes.complete.map(({ task }) => task.key)).toEqual(['b', 'a']);
  expect(changes.existing.map(({ task }) => task.key)).toEqual(['held', 'old']);
  expect(graphOf(changes)).toEqual({ new: [] });
  expect(changes.warnings).toEqual([
    'Line 3: this is closed, but task 3 is in_progress and was left alone.',
    'Line 4: this now waits for 1 more task, but task 4 stays as it is. Edit or cancel it here.',
  ]);
});

test('a line that is repeated counts once', () => {
  expect(graphOf(importOf([bead('a'), '', bead('a')]))).toEqual({ a: [] });
});

const children = (id, count) => Array.from({ length: count }, (_, n) => bead(`${id}.${n}`, {}, childOf(id)));

test.each([
  ['a line that is cut off', ['{"id":"b","title":"Cut'], /^2: this is not one whole JSON object/],
  ['a merge conflict', ['<<<<<<< HEAD'], /^2: this is a merge conflict/],
  ['a list', ['['], /^2: this starts a JSON list/],
  ['a number', ['7'], /^2: this is JSON, but no object/],
  ['no id', [{ title: 'x' }], /^2: id is required/],
  ['an id that is too long', [bead('x'.repeat(201))], /^2: id is longer than 200/],
  ['no title', [bead('b', { title: ' ' })], /^2: "b" has no title/],
  [
    'a dependency on nothing',
    [bead('b', {}, { type: 'blocks' })],
    /^2: dependencies\[0\]\[depends_on_id\] is required/,
  ],
  ['two beads with one id', [bead('a', { status: 'closed' })], /^2: "a" is also on line 1/],
  ['a cycle', [bead('b', {}, on('c')), bead('c', {}, on('b'))], /^2: .*"b" \(line 2\) -> "c" \(line 3\) -> "b"/],
  ['a wait for 1,001 tasks', [bead('b', {}, on('e')), epic('e'), ...children('e', 1001)], /^2: .*more than 1000 tasks/],
  ['two huge epics in a row', [epic('e', on('f')), epic('f'), ...children('e', 900), ...children('f', 900)], /500000/],
  ['too many tasks', [epic('e'), ...children('e', 10_000)], /10001 open tasks/],
])('a file with %s is refused by its line', (_what, beads, message) => {
  expect(failureOf([bead('a'), ...beads])).toMatch(message);
});
