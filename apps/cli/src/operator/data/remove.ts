import { Readable } from 'node:stream';
import { fillPath, type HistoryCounts, type Output, operations, parseInstant, quote } from '@agent-mail/protocol';
import { type CommonOptions, openSession } from '../../commands/session.ts';
import { CommandError } from '../../exit-codes.ts';
import { count } from '../../output/phrases.ts';
import { print } from '../../output/print.ts';
import { confirmProject } from '../../project/confirm-project.ts';
import { locationOfKey } from '../../project/location.ts';
import { confirm } from './confirm.ts';
import { requestJson } from './long-request.ts';
import { listCounts, withProgress } from './progress.ts';

type Options = CommonOptions & { yes?: boolean };
type PruneOptions = Options & { before?: string; olderThan?: number; dryRun?: boolean };

const CHANGE_THE_SECRET = 'If it held a secret, change that secret: agents may have read it, and backups keep it.';

export async function runRedact(message_id: number, options: Options): Promise<void> {
  const { client, project_key, show } = await openSession(options);
  if (!options.yes) {
    // Neither subject nor body is shown: either may be the secret.
    const { from, created_ts, thread_id } = await client.read_message({ project_key, message_id });
    await confirm(
      `This removes the text of message ${message_id} (from ${from}, ${created_ts.slice(0, 19)}Z, thread ${quote(thread_id)}) for good.`,
    );
  }
  show(await client.redact_message({ project_key, message_id }), ({ redacted_ids, retitled_ids }) => {
    print(`Redacted message ${redacted_ids.join(', ')}.`);
    if (retitled_ids.length > 0) print(`Replaced the subject of reply ${retitled_ids.join(', ')}.`);
    print(CHANGE_THE_SECRET);
  });
}

export async function runRedactTask(task_id: number, options: Options): Promise<void> {
  const { client, address, project_key, show } = await openSession(options);
  const { slug } = await client.read_project({ project_key });
  if (!options.yes)
    await confirm(
      `This removes the subject, description, results, evidence and notes of task ${task_id} of ${slug}, for good.`,
    );
  const { method, path } = operations.redact_task;
  const redacted = await withProgress(
    () => 'Redacting',
    () =>
      requestJson<Output<'redact_task'>>(address, {
        method,
        path: fillPath(path, (name) => encodeURIComponent(name === 'task_id' ? task_id : slug)),
        body: { type: 'application/json', content: Readable.from(['{}']) },
        ifCutOff: 'Part of it may be done; run the command again for the rest.',
      }),
  );
  show(redacted, ({ changed_messages }) => {
    print(`Redacted task ${task_id}, and its text in ${count(changed_messages, 'message')}.`);
    print(CHANGE_THE_SECRET);
  });
}

function cutOffTime({ before, olderThan }: PruneOptions): string {
  if (olderThan !== undefined) return new Date(Math.max(Date.now() - olderThan * 1000, 0)).toISOString();
  const time = parseInstant(before ?? '');
  if (time) return time;
  const fault = before === undefined ? 'Say what is to go' : `--before ${quote(before)} is no time`;
  throw new CommandError(`${fault}. Write it like --before 2026-01-31, or --older-than 90d.`);
}

function describeHistory({ messages, tasks, reservations, progress, events }: HistoryCounts): string {
  return listCounts({
    message: messages,
    task: tasks,
    reservation: reservations,
    'progress report': progress,
    event: events,
  });
}

export async function runPrune(options: PruneOptions): Promise<void> {
  const before = cutOffTime(options);
  const { client, address, project_key, show } = await openSession(options);
  const { slug } = await client.read_project({ project_key });
  const { method, path } = operations.prune_history;
  const prune = (dry_run: boolean) =>
    withProgress(
      () => (dry_run ? 'Counting' : 'Pruning'),
      () =>
        requestJson<Output<'prune_history'>>(address, {
          method,
          path: fillPath(path, () => encodeURIComponent(slug)),
          body: { type: 'application/json', content: Readable.from([JSON.stringify({ before, dry_run })]) },
          ifCutOff: 'Part of it may be done; run the command again for the rest.',
        }),
    );
  const describe = ({ pruned }: Output<'prune_history'>) =>
    `${describeHistory(pruned)} of ${slug} from before ${before.slice(0, 19)}Z`;

  if (options.dryRun) return show(await prune(true), (result) => print(`Would delete ${describe(result)}.`));
  if (!options.yes) await confirm(`This deletes ${describe(await prune(true))}, for good.`);
  show(await prune(false), (result) => print(`Deleted ${describe(result)}.`));
}

export async function runDeleteProject(options: Options): Promise<void> {
  const { client, address, project_key, show } = await openSession(options);
  const { slug, human_key } = await client.read_project({ project_key });
  if ((await confirmProject(client, await locationOfKey(project_key))).location.subfolder) {
    throw new CommandError(
      `${quote(project_key)} is only a folder within the project ${slug}. To delete that whole project, name it by its slug.`,
    );
  }
  if (!options.yes) {
    await confirm(
      `This deletes the project ${slug} (${human_key}) with all its mail, tasks and tokens, for good.`,
      slug,
    );
  }
  const { method, path } = operations.delete_project;
  const key = encodeURIComponent(slug);
  const deleted = await withProgress(
    () => 'Deleting',
    () =>
      requestJson<Output<'delete_project'>>(address, {
        method,
        path: `${fillPath(path, () => key)}?confirm=${key}`,
        ifCutOff:
          'It may be deleted, and an agent may have made a new one with its key. Check its created_ts with "agent-mail call list_projects" before you run this again.',
      }),
  );
  show(deleted, () => print(`Deleted the project ${slug}.`));
}
