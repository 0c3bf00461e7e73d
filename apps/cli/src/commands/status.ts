import type { Agent, Attention, UnmergedTask } from '@agent-mail/protocol';
import { fromNow } from '../output/phrases.ts';
import { print } from '../output/print.ts';
import { safeLine } from '../output/safe-text.ts';
import { printTable } from '../output/table.ts';
import { timings } from '../timings.ts';
import { printReservations } from './reservations.ts';
import { allPages, type CommonOptions, openSession, type Session } from './session.ts';

/** The subjects of the tasks that these agents hold. */
async function heldSubjects({ client, project_key }: Session, agents: Agent[]): Promise<Map<number | null, string>> {
  if (!agents.some(({ task_id }) => task_id)) return new Map();
  const { items } = await allPages((from) => client.list_tasks({ project_key, status: 'in_progress', ...from }));
  return new Map(items.map(({ id, subject }) => [id, subject]));
}

function printAgents(agents: Agent[], subjects: Map<number | null, string>): void {
  printTable(
    agents,
    {
      AGENT: ({ name }) => name,
      // Claiming a task reports no state.
      STATE: ({ state, task_id }) => (state === 'idle' && task_id ? 'in_progress' : state),
      LIVENESS: ({ liveness }) => liveness,
      SEEN: ({ last_active_ts }) => fromNow(last_active_ts),
      UNREAD: ({ unread_count }) => unread_count,
      TASK: ({ task_id }) => task_id,
      DOING: ({ reason, error, stage, task_id, task_description }) =>
        reason ?? error ?? stage ?? subjects.get(task_id) ?? task_description,
    },
    `No agents. Ask one to register, or run: agent-mail call register_agent '{"name":"worker-1"}'`,
  );
}

function printAttention(attention: Attention[]): void {
  printTable(
    attention,
    {
      ATTENTION: ({ kind }) => kind,
      AGENT: ({ agent_name }) => agent_name,
      SINCE: ({ since_ts }) => fromNow(since_ts),
      ID: ({ question_id, message_id, task_id, request_id }) => question_id ?? message_id ?? task_id ?? request_id,
      DETAIL: ({ detail }) => detail,
    },
    'Nothing needs attention.',
  );
}

function printUnmerged(tasks: UnmergedTask[]): void {
  printTable(
    tasks,
    {
      'NOT MERGED': ({ task_id }) => `task ${task_id}`,
      AGENT: ({ agent_name }) => agent_name,
      BRANCH: ({ branch }) => branch,
      COMMIT: ({ commit, abandoned }) => commit.slice(0, 12) + (abandoned ? ' (dropped)' : ''),
      SUBJECT: ({ subject }) => subject,
    },
    '',
  );
}

/** No scanner runs once the agents have stopped, so a merge since then shows only after a look. */
async function currentStatus({ client, project_key }: Session, options: CommonOptions) {
  const status = await client.project_status({ project_key });
  if (!status.unmerged_tasks && !status.attention.some(({ kind }) => kind === 'merge_conflict')) return status;
  const { scanInTurn, scanJobFor } = await import('../worktrees/scanner.ts');
  const job = await scanJobFor(options, AbortSignal.timeout(timings.ownLookMs));
  if (job) await scanInTurn({ ...job, everyWorktree: false }).catch(() => {});
  return client.project_status({ project_key });
}

export async function runAgents(options: CommonOptions & { all?: boolean }): Promise<void> {
  const session = await openSession(options);
  const { client, project_key, show } = session;
  const page = await allPages((from) => client.list_agents({ project_key, include_retired: options.all, ...from }));
  const subjects = await heldSubjects(session, page.items);
  show(page, ({ items }) => printAgents(items, subjects));
}

export async function runStatus(options: CommonOptions): Promise<void> {
  const session = await openSession(options);
  const { client, address, project_key, show } = session;
  const [project, status, { items: reservations }] = await Promise.all([
    client.read_project({ project_key }),
    currentStatus(session, options),
    allPages((from) => client.list_file_reservations({ project_key, ...from })),
  ]);
  const subjects = await heldSubjects(session, status.agents);
  show({ project, ...status, reservations }, () => {
    const tasks = Object.entries(status.task_counts).flatMap(([state, number]) => (number ? `${number} ${state}` : []));
    print(`Project ${safeLine(project.human_key)} at ${address.url}\nTasks: ${tasks.join(', ') || 'none'}\n`);
    printAttention(status.attention);
    if (status.attention.some(({ request_id }) => request_id !== undefined)) {
      print('"agent-mail waits" shows who waits on whom, and withdraws a request.');
    }
    print('');
    printAgents(status.agents, subjects);
    print('');
    printReservations(reservations);
    if (!status.unmerged_tasks) return;
    print('');
    printUnmerged(status.unmerged_tasks);
  });
}
