/** What an import says that it did, or with `--dry-run` would do. */

import { DEFAULT_PRIORITY, groupBy } from '@agent-mail/protocol';
import { count, someOf } from '../output/phrases.ts';
import { print } from '../output/print.ts';
import { safeLine } from '../output/safe-text.ts';
import { printTable } from '../output/table.ts';
import type { Changes } from './compare.ts';
import type { Plan } from './plan.ts';

/** The server's answer for each key that was sent. A dry run has none. */
type Made = Map<string | null, { id: number; created: boolean }>;

export function summarize(format: Plan['format'], changes: Changes, made?: Made) {
  const ofTask = ({ item, task }: Changes['existing'][number]) => ({
    line: item.line,
    id: task.id,
    key: task.key,
    subject: task.subject,
  });
  const sent = changes.create.map(({ item, entry }) => ({
    line: item.line,
    id: made?.get(entry.key)?.id ?? null,
    key: entry.key,
    subject: entry.subject,
    priority: entry.priority ?? DEFAULT_PRIORITY,
    thread_id: entry.thread_id ?? null,
    assignee: entry.assignee ?? null,
    depends_on_keys: entry.depends_on_keys,
  }));
  // Another import may have been quicker.
  const wasThere = ({ key }: { key: string }) => made?.get(key)?.created === false;
  return {
    format,
    dry_run: !made,
    created: sent.filter((task) => !wasThere(task)),
    completed: changes.complete.map(ofTask),
    existing: [
      ...changes.existing.map(ofTask),
      ...sent.filter(wasThere).map(({ line, id, key, subject }) => ({ line, id, key, subject })),
    ],
    skipped: changes.skipped.map(({ item: { line, key, title }, reason }) => ({ line, key, subject: title, reason })),
    warnings: changes.warnings,
  };
}

type Summary = ReturnType<typeof summarize>;

function printCreated({ format, dry_run, created, existing }: Summary): void {
  // A Markdown task's key is made up, so people know it by its line, and once it is made by its id.
  const names = new Map([...created, ...existing].map(({ key, line, id }) => [key, dry_run ? `line ${line}` : id]));
  const nameOf = (key: string) => String((format === 'markdown' && names.get(key)) || key);
  type Row = Summary['created'][number];
  printTable<Row>(
    created,
    {
      ...(dry_run ? { LINE: ({ line }: Row) => line } : { ID: ({ id }: Row) => id }),
      KEY: ({ key }) => key,
      PRI: ({ priority }) => priority,
      ...(format === 'beads' && { THREAD: ({ thread_id }: Row) => thread_id }),
      ...(created.some(({ assignee }) => assignee) && { AGENT: ({ assignee }: Row) => assignee }),
      AFTER: ({ depends_on_keys }) => someOf(depends_on_keys.map(nameOf), 3),
      SUBJECT: ({ subject }) => subject,
    },
    '',
  );
  print('');
}

function printSkipped({ format, skipped }: Summary): void {
  for (const [reason, items] of groupBy(skipped, (item) => item.reason)) {
    const names = items.map(({ key, line }) => (format === 'beads' ? key : `line ${line}`));
    print(safeLine(`Skipped ${names.length}, ${reason}: ${someOf(names)}`));
  }
}

export function printSummary(summary: Summary): void {
  const { format, dry_run, created, completed, existing } = summary;
  const idsOf = (tasks: { id: number | null }[]) =>
    someOf(
      tasks.map(({ id }) => String(id)),
      10,
    );
  const isPlan = format === 'markdown' && created.length > 0;
  if (created.length > 0) printCreated(summary);
  const where = isPlan ? safeLine(` in thread ${created[0]?.thread_id}`) : '';
  print(`${dry_run ? 'Would make' : 'Made'} ${count(created.length, 'task')}${where}.`);
  if (completed.length > 0) {
    const verb = dry_run ? 'Would complete' : 'Completed';
    print(`${verb} ${count(completed.length, 'task')} that the file has as done: ${idsOf(completed)}`);
  }
  if (existing.length > 0) print(`Left alone ${count(existing.length, 'task')} from before: ${idsOf(existing)}`);
  printSkipped(summary);
  if (isPlan && created.length > 1 && created.every(({ depends_on_keys }) => depends_on_keys.length === 0))
    print('None waits for another. Order and headings make no dependency; a line such as "Depends on: Task 1" does.');
  if (dry_run) print('This was a dry run, and nothing was changed.');
}
