import type { Task } from '@agent-mail/protocol';
import { useProject } from '../data/project.ts';
import { AgentName } from '../ui/avatar.tsx';
import { Badge, type Label, taskLabel } from '../ui/badge.tsx';
import { Detail } from '../ui/detail.tsx';
import { BranchName, Commit } from '../ui/git-names.tsx';
import { Link } from '../ui/link.tsx';
import { Ago, TimeLeft } from '../ui/time.tsx';
import { useStanding } from './standing.ts';
import { useTaskPath } from './task-path.ts';
import { PRIORITIES } from './wording.ts';

function mergeLabel({ merged }: Task): Label {
  if (merged === undefined) return ['Not known', 'plain'];
  return merged ? ['Merged', 'good'] : ['Not merged', 'warn'];
}

function TaskLinks({ tasks }: { tasks: Task[] }) {
  const taskPath = useTaskPath();
  const standingOf = useStanding();
  return (
    <ul>
      {tasks.map((task) => (
        <li key={task.id}>
          <Link href={taskPath(task.id)}>
            #{task.id} {task.subject}
          </Link>{' '}
          <Badge label={taskLabel(task)} /> {task.waits_for && <span className="minor">{standingOf(task)}</span>}
        </li>
      ))}
    </ul>
  );
}

export function TaskDetails({ task, all }: { task: Task; all: Task[] }) {
  const { path } = useProject();
  const dependencies = new Set(task.depends_on);
  const needs = all.filter(({ id }) => dependencies.has(id));
  const neededBy = all.filter(({ depends_on }) => depends_on.includes(task.id));
  const paths = task.paths.map((pattern) => (
    <li key={pattern}>
      <Link href={path('files', undefined, { path: pattern })}>
        <code>{pattern}</code>
      </Link>
    </li>
  ));
  return (
    <dl className="details">
      <Detail name="Key">{task.key && <code>{task.key}</code>}</Detail>
      <Detail name="Priority">{PRIORITIES[task.priority]}</Detail>
      <Detail name="Owner">{task.owner && <AgentName name={task.owner} />}</Detail>
      <Detail name="Assigned to">{task.assignee !== task.owner && task.assignee}</Detail>
      <Detail name="Role">{task.role}</Detail>
      <Detail name="Reviewer">{task.reviewer}</Detail>
      <Detail name="Lease">{task.lease_expires_ts && <TimeLeft ts={task.lease_expires_ts} />}</Detail>
      <Detail name="Attempt">{task.attempt > 0 && `${task.attempt} of ${task.max_attempts}`}</Detail>
      <Detail name="Depends on">{needs.length > 0 && <TaskLinks tasks={needs} />}</Detail>
      <Detail name="Needed by">{neededBy.length > 0 && <TaskLinks tasks={neededBy} />}</Detail>
      <Detail name="Paths">{paths.length > 0 && <ul>{paths}</ul>}</Detail>
      <Detail name="Commit">{task.commit && <Commit hash={task.commit} />}</Detail>
      <Detail name="Branch">{task.branch && <BranchName name={task.branch} />}</Detail>
      <Detail name="Merged">{task.commit && <Badge label={mergeLabel(task)} />}</Detail>
      <Detail name="Thread">
        {task.thread_id && (
          <span className="links">
            <Link href={path('threads', task.thread_id)}>{task.thread_id}</Link>
            <Link className="whole" href={path('tasks', undefined, { thread: task.thread_id, show: 'graph' })}>
              Its graph
            </Link>
          </span>
        )}
      </Detail>
      <Detail name="Created">
        <Ago ts={task.created_ts} /> by {task.creator}
      </Detail>
    </dl>
  );
}
