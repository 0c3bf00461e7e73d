import { type Lock, type Output, secondsBetween, type Wait } from '@agent-mail/protocol';
import { CommandError } from '../exit-codes.ts';
import { describeCycle, fromNow, quoted, roughly, someOf } from '../output/phrases.ts';
import { print, warn } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { type CommonOptions, openSession, type Session } from './session.ts';

function wanted({ kind, paths = [], lock = '', task_id, question_id, subject = '', notify }: Wait): string {
  const what = {
    files: `files ${someOf(paths.map((path) => quoted(path)))}${task_id === undefined ? '' : ` for task ${task_id}`}`,
    lock: `lock ${quoted(lock)}`,
    task: `the dependencies of task ${task_id}`,
    answer: `an answer to question ${question_id}, ${quoted(subject)}`,
  }[kind];
  return notify ? `${what} (notify)` : what;
}

function printLocks(locks: Lock[]): void {
  printTable(
    locks,
    {
      LOCK: ({ lock }) => lock,
      ID: ({ id }) => id,
      HOLDER: ({ agent_name }) => agent_name,
      MODE: ({ exclusive }) => (exclusive ? 'exclusive' : 'shared'),
      TAKEN: ({ created_ts }) => fromNow(created_ts),
      REASON: ({ reason }) => reason,
    },
    '',
  );
}

function printWaits({ root, longest_chain, cycles, waits, locks, truncated, now_ts }: Output<'list_waits'>): void {
  const summary = [
    ...cycles.map((cycle) => `Deadlock: ${describeCycle(cycle)}`),
    ...(root ? [`Root: ${root}, at the end of the longest chain: ${longest_chain.join(' -> ')}`] : []),
  ];
  if (summary.length > 0) print(`${summary.join('\n')}\n`);
  printTable(
    waits,
    {
      AGENT: ({ agent_name }) => agent_name,
      'WAITS ON': ({ on, in_cycle }) => `${someOf(on, 3) || '-'}${in_cycle ? ' (deadlock)' : ''}`,
      FOR: ({ since_ts }) => roughly(secondsBetween(since_ts, now_ts)),
      REQUEST: ({ request_id }) => request_id,
      WANTS: wanted,
    },
    'Nobody is waiting.',
  );
  if (locks.length > 0) {
    print('');
    printLocks(locks);
  }
  if (truncated) warn('There are more waits or locks than these, which are the oldest.');
}

async function withdraw({ client, project_key, agent: agent_name, show }: Session, request_id: number) {
  const result = await client.withdraw_request({ project_key, agent_name, request_id });
  if (result.withdrawn === 0) throw new CommandError(`${result.warnings.join(' ')} "agent-mail waits" lists them.`);
  show(result, () => print(`Withdrew request ${request_id}.`));
}

export async function runWaits(options: CommonOptions & { withdraw?: number }): Promise<void> {
  const session = await openSession(options);
  if (options.withdraw !== undefined) return withdraw(session, options.withdraw);
  session.show(await session.client.list_waits({ project_key: session.project_key }), printWaits);
}
