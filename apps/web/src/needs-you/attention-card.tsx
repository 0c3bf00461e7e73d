import { type Attention, needsPerson } from '@agent-mail/protocol';
import type { ReactNode } from 'react';
import { confirmRetire } from '../agents/confirmations.ts';
import { useProject } from '../data/project.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { TaskDecision } from '../tasks/attention.tsx';
import { AgentName } from '../ui/avatar.tsx';
import { Badge, type Label } from '../ui/badge.tsx';
import { FileList } from '../ui/file-list.tsx';
import { BranchName } from '../ui/git-names.tsx';
import { Link } from '../ui/link.tsx';
import { WriteButton, WriteLink } from '../ui/read-only.tsx';
import { Ago } from '../ui/time.tsx';
import { someOf } from '../ui/wording.ts';
import { confirmWithdraw } from '../waits/confirmations.ts';

const KINDS: Record<string, Label> = {
  hil: ['Waiting for you', 'warn'],
  question: ['Asks you', 'warn'],
  blocked: ['Blocked', 'warn'],
  stale: ['Stale', 'bad'],
  agent_failed: ['Failed', 'bad'],
  overdue_ack: ['Overdue', 'plain'],
  task_failed: ['Task failed', 'bad'],
  task_unclaimable: ['Retired with a task', 'bad'],
  review: ['Asks for review', 'warn'],
  merge_conflict: ['Merge conflict', 'bad'],
  deadlock: ['Deadlock', 'bad'],
  starved: ['Long wait', 'plain'],
};

export function labelOf(item: Attention): Label {
  if (item.kind === 'question' && !needsPerson(item)) return [`Asks ${someOf(item.to ?? [], 1)}`, 'plain'];
  return KINDS[item.kind] ?? [item.kind, 'plain'];
}

export function CardFrame({ item, label, children }: { item: Attention; label: Label; children: ReactNode }) {
  return (
    <article className={`card attention tone-${label[1]}`} aria-label={`${item.agent_name}: ${label[0]}`}>
      <header>
        <AgentName name={item.agent_name} />
        <Badge label={label} />
        <span className="minor last">
          <Ago ts={item.since_ts} />
        </span>
      </header>
      {children}
    </article>
  );
}

function Description({ item: { kind, detail, branches: [one, other] = [], paths = [] } }: { item: Attention }) {
  if (kind !== 'merge_conflict' || one === undefined || other === undefined) {
    return (
      <p className="plain-text" dir="auto">
        {detail}
      </p>
    );
  }
  return (
    <div>
      <p>
        <BranchName name={one} /> and <BranchName name={other} /> conflict in:
      </p>
      <FileList files={paths} />
    </div>
  );
}

/** Any item but a question to the person. */
export function AttentionCard({ item }: { item: Attention }) {
  const { path } = useProject();
  const { kind, agent_name, question_id, message_id, task_id, thread_id, request_id } = item;
  const hasStopped = kind === 'stale' || kind === 'agent_failed';
  return (
    <CardFrame item={item} label={labelOf(item)}>
      {question_id === undefined ? <Description item={item} /> : <Markdown text={item.detail} />}
      <TaskDecision item={item} />
      <footer>
        {thread_id !== undefined && (
          <Link href={path('threads', thread_id, { m: question_id ?? message_id })}>Open the thread</Link>
        )}
        {task_id !== undefined && <Link href={path('tasks', task_id)}>Open task {task_id}</Link>}
        {kind === 'merge_conflict' && <Link href={path('branches')}>Open Branches</Link>}
        {(hasStopped || kind === 'blocked') && (
          <>
            <WriteLink href={path('compose', undefined, { to: agent_name })}>Send a message</WriteLink>
            <Link href={path('agents', agent_name)}>See what it holds</Link>
          </>
        )}
        {request_id !== undefined && (
          <>
            <Link href={path('waits')}>See who waits on whom</Link>
            <WriteButton className="as-link" onClick={() => confirmWithdraw(agent_name, request_id)}>
              Withdraw its request
            </WriteButton>
          </>
        )}
        {hasStopped && (
          <WriteButton className="as-link" onClick={() => confirmRetire(agent_name)}>
            Retire
          </WriteButton>
        )}
      </footer>
    </CardFrame>
  );
}
