import { describe, expect, test } from 'vitest';
import { compare } from './compare.ts';
import { readMarkdown } from './markdown.ts';

const FENCE = '```';

const importOf = (text, { thread = 'plan', tasks = [] } = {}) =>
  compare(readMarkdown(text, { thread, file: 'plan.md' }), { tasks, agentNames: [] });
const entriesOf = (text, more) => importOf(text, more).create.map(({ entry }) => entry);
const subjectsOf = (text) => entriesOf(text).map(({ subject }) => subject);
const keysOf = (text, more) => entriesOf(text, more).map(({ key }) => key);

/** For the line of each task, the lines of those that it waits for. */
function graphOf({ create }) {
  const lines = new Map(create.map(({ item }) => [item.key, item.line]));
  return Object.fromEntries(
    create.map(({ item, entry }) => [item.line, entry.depends_on_keys.map((key) => lines.get(key))]),
  );
}

function failureOf(text) {
  try {
    importOf(text);
  } catch ({ line, message }) {
    return `${line}: ${message}`;
  }
}

describe('what is a task', () => {
  test.each([
    'Remove src/__init__.py and __main__',
    'Move src/**/*.ts and lib/**/*.js',
    'Rename *test* and _private_',
    String.raw`Read C:\Users\me\.config &amp; more`,
    'Fix [the bug](https://example.com/7) in handlers[0]()',
  ])('the title %j stays as written', (title) => {
    expect(subjectsOf(`- [ ] ${title}\n\n## Task 2: ${title} too`)).toEqual([title, `Task 2: ${title} too`]);
  });

  test('an outermost checkbox is a task, and all that is nested in it is its description', () => {
    const plan = `# Login

## Server

- [ ] Add the **route** for \`/login\`
  Priority: P1
  - [x] Parse the form
  - [ ] Set the cookie
* [x] Pick a library
- Not a task, but it holds one:
  1. [ ] Return Array<string> <!-- soon -->
- [-] Remember me
- [ ] ~~Add OAuth~~
- [ ]
- [x](https://example.com) is a link, and \`[ ]\` is code
`;
    const { create, skipped, warnings } = importOf(plan);
    expect(create.map(({ entry }) => entry)).toMatchObject([
      {
        subject: 'Add the route for /login',
        description:
          'Priority: P1\n- [x] Parse the form\n- [ ] Set the cookie\n\nFrom the plan plan.md, under: Login > Server',
        priority: 1,
        thread_id: 'plan',
      },
      { subject: 'Return Array<string>', priority: undefined },
    ]);
    expect(skipped.map(({ item, reason }) => [item.line, reason])).toEqual([
      [9, 'ticked off'],
      [12, 'marked [-], which is neither open nor done'],
      [13, 'struck out'],
      [14, 'a checkbox with no text'],
    ]);
    expect(warnings).toEqual([]);
  });

  test.each([
    ['### Task 1: Seed\n**Status**: ✅ COMPLETE (by hand)', [2]],
    ['### Task 1: Seed — DONE', [1]],
    ['### Task 1: Seed - complete the form\nStatus: not done', []],
  ])('%j is open, with a warning if its words say otherwise', (plan, lines) => {
    const { create, warnings } = importOf(plan);
    expect(create).toHaveLength(1);
    expect(warnings).toEqual(lines.map((line) => expect.stringContaining(`Line ${line}: this task was read as open`)));
  });

  test.each(['~~Phase 2~~', 'Phase 2 ✅'])('open tasks under the heading %j stay open, with one warning', (title) => {
    expect(importOf(`## ${title}\n- [ ] A\n### Part\n- [ ] B`)).toMatchObject({
      create: [{}, {}],
      warnings: [expect.stringContaining('Line 1: the open tasks under this heading stay open')],
    });
  });

  test('a task heading takes its whole section, and is done once it says so or all its steps are', () => {
    const body = `- [ ] Write the test\n\n#### Step 2: Run it\n\n${FENCE}md\n### Task 9: Shown\n- [ ] Shown\n${FENCE}`;
    const plan = `## Phase 1
### Task 1: Add the table
${body}

---
### Task 2: Seed it
- [x] Write it
### Task 3: Index it ✅
## Tasks for later
### [ ] Document it
### Task list
`;
    const { create, skipped } = importOf(plan);
    expect(create.map(({ entry }) => [entry.subject, entry.description])).toEqual([
      ['Task 1: Add the table', `${body}\n\nFrom the plan plan.md, under: Phase 1`],
      ['Document it', 'From the plan plan.md, under: Tasks for later'],
    ]);
    expect(skipped.map(({ item }) => item.title)).toEqual(['Task 2: Seed it', 'Task 3: Index it ✅']);
  });

  test('emoji and no-break spaces hide no task, and only a tick at either end finishes one', () => {
    const open = '### 🔧 Task 1: Show ✅ on success\n###\u00A0[Task\u00A02] Get it done\nDepends on: Task 1';
    const changes = importOf(
      `${open}\n### ✅ Task 3: A\n### Task 4: B ✅ DONE\n### Task 5: C (done)\n### 6. Task 6: D`,
    );
    expect(graphOf(changes)).toEqual({ 1: [], 2: [1] });
    expect(changes.skipped.map(({ item }) => item.line)).toEqual([4, 5, 6]);
    expect(changes.warnings).toEqual([expect.stringMatching(/^Line 7: this heading is no task/)]);
  });

  test('code, comments and front matter hold no tasks', () => {
    const plan = `---\ntitle: Plan\n---\n~~~\n- [ ] Code\n<<<<<<< HEAD\n~~~\n\n<!--\n- [ ] Hidden\n-->\n\n- [ ] Real`;
    expect(importOf(plan)).toMatchObject({
      create: [{ item: { line: 13 }, entry: { subject: 'Real', description: 'From the plan plan.md' } }],
      warnings: [],
    });
  });

  test.each(['-[ ] Tight', '[ ] Bare', '    - [ ] Indented', '- [ ]Glued', '<details>\n- [ ] In HTML'])(
    '%j is not dropped in silence',
    (text) => {
      const { create, warnings } = importOf(`${text}\n\n# Plan\n- [ ] Real`);
      expect([create.length, warnings]).toEqual([1, [expect.stringContaining('not a checkbox to Markdown')]]);
    },
  );

  test.each(['\r\n', '\r'])('lines that end in %j are read the same', (end) => {
    const plan = '# Plan\n- [ ] One\n  more\n### Task 2: Two\nDepends on: One\n';
    expect(importOf(plan.replaceAll('\n', end))).toEqual(importOf(plan));
    expect(subjectsOf(plan)).toEqual(['One', 'Task 2: Two']);
  });
});

describe('dependencies', () => {
  const FOUR = '- [ ] T001 One\n- [ ] Task 2: Two\n- [ ] 3. Read, and write\n- [x] Task 4 Done\n';

  test.each([
    ['Depends on: Task 1', [1]],
    ['**Depends on:** T1, task 02 and #3.', [1, 2, 3]],
    ['- Blocked by Tasks 1-3', [1, 2, 3]],
    ['Dependencies: T001–T002 (the schema, mostly)', [1, 2]],
    ['After: "two"', [2]],
    ['Depends on: Read, and write', [3]],
    ['Needs care (depends on Task 2, Task 4)', [2]],
    ['Depends on: [Task 1](#task-1), [T2](#two)', [1, 2]],
    ['_Depends on: Task 1_', [1]],
    ['Depends on: none', []],
    [`${FENCE}\n  Depends on: Task 1\n  ${FENCE}`, []],
  ])('%j is read', (text, lines) => {
    const changes = importOf(`${FOUR}- [ ] Last\n  ${text}`);
    expect([graphOf(changes), changes.warnings]).toEqual([{ 1: [], 2: [], 3: [], 5: lines }, []]);
  });

  test.each([
    ['Depends on: Task 7', '"Task 7" names no task'],
    ['Depends on: 2 weeks of data', '"2 weeks of data" names no task'],
    ['Depends on:', 'no dependency was read'],
    ['Do it after Task 1.', '"after Task 1" was not read as a dependency'],
    ['**Prerequisite**: T001 is made', '"Prerequisite: T001" was not read as a dependency'],
    ['**Requires:** Task 1', '"Requires: Task 1" was not read as a dependency'],
    ['T001 blocks T002', '"blocks T002" was not read as a dependency'],
    ['T001 → T002', '"→ T002" was not read as a dependency'],
  ])('%j makes no dependency, and says so', (text, warning) => {
    const changes = importOf(`${FOUR}- [ ] Last\n  ${text}`);
    expect([graphOf(changes)[5], changes.warnings]).toEqual([[], [expect.stringContaining(`Line 6: ${warning}`)]]);
  });

  test('a second task in the remarks on a dependency is not dropped in silence', () => {
    const changes = importOf(`${FOUR}- [ ] Last\n  Depends on: Task 1 or Task 2`);
    expect([graphOf(changes)[5], changes.warnings]).toEqual([[], [expect.stringContaining('"Task 1 or Task 2"')]]);
  });

  test('a phase waits for another only if it says so', () => {
    const plan = '## Phase 1\n- [ ] A\n- [ ] B\n## Phase 2\n- [ ] C\n## Phase 3\nDepends on: Phases 1 and 2\n- [ ] D';
    expect(graphOf(importOf(plan))).toEqual({ 2: [], 3: [], 5: [], 8: [2, 3, 5] });
  });
});

describe('keys', () => {
  const PLAN = '## Server\n- [ ] Task 1: Write tests\n## Client\n- [ ] Task 2: Write tests\n- [ ] Task 3: Write tests';
  const tasksOf = (plan, status) =>
    entriesOf(plan).map((entry, n) => ({ ...entry, id: n + 1, status, depends_on: [] }));

  test('no two tasks share a key, in one plan or in two', () => {
    const alike = `${PLAN}\n- [ ] Port to C++\n- [ ] Port to C#\n- [ ] 404 page\n- [ ] 500 page\n- [ ] 🚀\n- [ ] 登录`;
    expect(new Set([...keysOf(alike), ...keysOf(alike, { thread: 'other' })]).size).toBe(18);
  });

  test('the form of a key is fixed, since stored tasks have it', () => {
    expect(keysOf(PLAN)[0]).toMatchInlineSnapshot(`"write-tests-6fdde77108"`);
  });

  test.each([
    ['text', `Some words.\n\n${PLAN}`],
    ['a title', `# The plan\n${PLAN}`],
    ['a task of the same title', `## Database\n- [ ] Write tests\n${PLAN}`],
    ['a task that moves the numbers', PLAN.replace(/\d/g, (n) => +n + 1).replace('\n', '\n- [ ] Task 1: Design\n')],
  ])('%s added above changes no key', (_what, plan) => {
    expect(keysOf(plan).slice(-3)).toEqual(keysOf(PLAN));
  });

  test('a task is found again under a new heading, and others depend on the key that it has', () => {
    const tasks = tasksOf(PLAN, 'pending');
    const edited = `${PLAN.replace('Server', 'Back end').replace('[ ] Task 3', '[x] Task 3')}\n- [ ] Ship (depends on T1)`;
    expect(importOf(edited, { tasks })).toMatchObject({
      create: [{ entry: { depends_on_keys: [tasks[0].key] } }],
      existing: [{ task: { id: 1 } }, { task: { id: 2 } }],
      complete: [{ task: { id: 3 } }],
      warnings: [],
    });
  });

  test('a ticked item that never had a task does not complete its twin under a renamed heading', () => {
    const plan = '## Cart\n- [x] Write tests\n## Payment\n- [ ] T1 Write tests\n- [ ] T2 Deploy (depends on T1)';
    const tasks = tasksOf(plan, 'pending');
    tasks[1].depends_on = [1];
    const renamed = plan.replace('Payment', 'Payments');
    expect(importOf(renamed, { tasks })).toMatchObject({ create: [], complete: [], warnings: [] });
    expect(importOf(plan.replace('T1 Write tests', 'T1 Test it'), { tasks })).toMatchObject({
      complete: [],
      warnings: expect.arrayContaining([expect.stringMatching(/^Line 2: .* task 1 had this title in another place/)]),
    });
  });

  test.each(['completed', 'in_review'])('a %s task stays with its ticked line when a twin is added', (status) => {
    const tasks = tasksOf('## Cart\n- [ ] Write tests', status);
    expect(importOf('## Basket\n- [x] Write tests\n## Payment\n- [ ] Write tests', { tasks })).toMatchObject({
      create: [{ item: { line: 4 } }],
      warnings: expect.arrayContaining([expect.stringMatching(/^Line 4: .* new work.* line 2 .* task 1/)]),
    });
  });

  test.each(['pending', 'in_progress', 'in_review', 'failed'])(
    'a new task waits for a %s one whose line is ticked under a new heading, beside a ticked twin',
    (status) => {
      const sections = ['## Payment\n- [ ] T1 Write tests', '## Cart\n- [x] T2 Write tests'];
      const tasks = tasksOf(sections.join('\n'), status);
      const edits = [
        [sections.join('\n'), 'T1', 2],
        [sections.toReversed().join('\n'), 'T1', 4],
        [sections.join('\n').replace('T1', 'T7'), 'T7', 2],
      ];
      for (const [plan, number, line] of edits) {
        const ticked = plan.replace('Payment', 'Payments').replace('[ ]', '[x]');
        expect(importOf(`${ticked}\n- [ ] Ship (depends on ${number})`, { tasks })).toMatchObject({
          create: [{ entry: { depends_on_keys: [tasks[0].key] } }],
          complete: [],
          warnings: [expect.stringMatching(`^Line ${line}: .* task 1`)],
        });
      }
    },
  );

  test('twins that change places under new headings keep their tasks when a third is added', () => {
    const tasks = tasksOf('## Cart\n- [ ] T1 Test\n## Pay\n- [ ] T2 Test', 'pending');
    tasks[0].status = 'completed';
    const plan = '## Payment\n- [ ] T2 Test\n## Basket\n- [x] T1 Test\n## Search\n- [ ] T3 Test (depends on T2)';
    expect(entriesOf(plan, { tasks })).toMatchObject([
      { subject: expect.stringMatching(/^T3/), depends_on_keys: [tasks[1].key] },
    ]);
  });

  test.each(['completed', 'in_review'])('a new twin that takes the number of a %s task gets a warning', (status) => {
    const tasks = tasksOf('## Cart\n- [ ] T1 Test', status);
    expect(importOf('## Pay\n- [ ] T1 Test\n## Basket\n- [x] T2 Test', { tasks }).warnings).toEqual([
      expect.stringMatching(`^Line 2: this was taken for the ${status} task 1`),
    ]);
  });

  test('a phase that is ticked off still passes on what it waits for', () => {
    const plan = '## Phase 1\n- [ ] Schema\n## Phase 2 (depends on Phase 1)\n- [ ] Docs';
    const tasks = tasksOf(plan, 'pending');
    const edited = `${plan.replace('[ ] Docs', '[x] Docs')}\n## Phase 3 (depends on Phase 2)\n- [ ] Ship`;
    expect(entriesOf(edited, { tasks })).toMatchObject([{ depends_on_keys: [tasks[1].key, tasks[0].key] }]);
  });

  test('a new dependency on a task that the same import completes needs no warning', () => {
    const tasks = tasksOf('- [ ] T1 A\n- [ ] T2 B', 'pending');
    const changes = importOf('- [x] T1 A\n- [ ] T2 B (depends on T1)', { tasks });
    expect(changes).toMatchObject({ complete: [{ task: { id: 1 } }], warnings: [] });
  });

  test.each([
    ['a finished twin is deleted above it', '## A\n- [ ] Test', 'completed'],
    ['one ticked line under a new heading is left of two', '## B\n- [x] Test', 'pending'],
  ])('where %s, a task is neither completed nor called void', (_what, plan, status) => {
    const tasks = tasksOf('## A\n- [ ] Test\n- [ ] Test', 'pending');
    tasks[0].status = status;
    const unclear = expect.stringMatching(/^Task 2 .* unclear whether line 2 means it/);
    const doubted = expect.stringMatching(/^Line 2: .* task 1 had this title in another place/);
    expect(importOf(plan, { tasks })).toMatchObject({
      create: [],
      complete: [],
      warnings: status === 'pending' ? [unclear, doubted] : [unclear],
    });
  });

  test.each([
    ['pending', 1],
    ['in_progress', 1],
    ['in_review', 1],
    ['failed', 1],
    ['completed', 0],
    ['cancelled', 0],
  ])('a ticked item whose task is %s gives a new task %i dependencies, directly or by its phase', (status, length) => {
    const tasks = tasksOf('## Phase 1\n- [ ] T1 Schema', status);
    const plan = '## Phase 1\n- [x] T1 Schema\n## Later\n- [ ] A (depends on T1)\n- [ ] B (depends on Phase 1)';
    const keys = Array(length).fill(tasks[0].key);
    expect(entriesOf(plan, { tasks }).map((entry) => entry.depends_on_keys)).toEqual([keys, keys]);
  });

  test('a task that has left the plan, or a finished one that is taken for a new line, is named', () => {
    const pending = importOf('- [ ] Add a route', { tasks: tasksOf('- [ ] Add the route', 'pending') });
    expect(pending).toMatchObject({
      create: [{}],
      warnings: [expect.stringMatching(/^Task 1 .* no longer in the plan/)],
    });
    const completed = importOf('## B\n- [ ] Test', { tasks: tasksOf('## A\n- [ ] Test', 'completed') });
    expect(completed).toMatchObject({ create: [], warnings: [expect.stringContaining('for the completed task 1')] });
  });
});

test.each([
  ['no task', '# Plan\n- Just a list', /^undefined: no task was found/],
  ['code that never ends', `- [ ] A\n\n${FENCE}ts\n- [ ] B`, /^3: this code block never ends/],
  ['a comment that never ends', '- [ ] A\n\n<!-- old\n- [ ] B', /^3: this comment never ends/],
  [
    'a merge conflict',
    '- [ ] A\n<<<<<<< HEAD\n- [ ] B\n=======\n- [ ] C\n>>>>>>> main',
    /^2: this is a merge conflict/,
  ],
  ['a number used twice', '- [ ] T1 A\n- [ ] T1 B\n- [ ] C (depends on T1)', /^3: "task 1" could mean lines 1, 2/],
  ['a cycle', '- [ ] T1 A (depends on T2)\n- [ ] T2 B (depends on T1)', /^1: these wait for each other.*line 2/],
])('a plan with %s is refused by its line', (_what, plan, message) => {
  expect(failureOf(plan)).toMatch(message);
});
