/** Finds tasks by their words. No index has those, so each statement reads a bounded part of the project. */

import { AgentMailError, LIMITS } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import { asBigint, lowerCase, PLANNED_APART, texts } from '../db/sql.ts';
import { queryWithoutSorting } from '../db/without-sorting.ts';
import { pauseBetweenSteps } from '../events/steps.ts';
import type { Call } from '../projects/call.ts';
import { tasks } from './tables.ts';

const TASKS_PER_STEP = 500;
const BYTES_PER_STEP = 512 * 1024;

const SEARCHED = [sql`key`, sql`subject`, sql`description`, sql`result`, sql`error`];
const TEXT = lowerCase(sql`concat_ws(' ', ${sql.join(SEARCHED, sql`, `)})`);
// The length of a stored text is known without unpacking it.
const BYTES = sql.join(
  SEARCHED.map((column) => sql`coalesce(octet_length(${column}), 0)`),
  sql` + `,
);

export function wordsOf(query = ''): string[] {
  const words = [...new Set(query.match(/\S+/g))];
  if (words.length <= LIMITS.taskQueryWords) return words;
  throw new AgentMailError('too_large', `query has more than ${LIMITS.taskQueryWords} words. Leave some out.`);
}

interface Search {
  words: string[];
  filters: SQL | undefined;
  afterId: number;
  limit: number;
}

/** The ids of the first tasks that pass the filters and hold every word, in any letter case. */
export async function findTasksWithWords({ db, project, signal }: Call, search: Search): Promise<number[]> {
  const found: number[] = [];
  for (let after = search.afterId; ; await pauseBetweenSteps()) {
    if (signal?.aborted) throw new AgentMailError('unavailable', 'The search was given up when its caller left.');
    const step = sql`
      select id, case when wanted then (
        select bool_and(strpos(text, ${lowerCase(sql`word`)}) > 0)
        from (select ${TEXT} as text ${PLANNED_APART}) lowered, unnest(${texts(search.words)}) word) end as matches
      from (
        select *, sum(${BYTES}) filter (where wanted) over (order by id rows between unbounded preceding and 1 preceding) as bytes_before
        from (
          select id, ${sql.join(SEARCHED, sql`, `)}, ${search.filters ?? sql`true`} as wanted from ${tasks}
          where project_id = ${project.id} and id > ${asBigint(after)} order by id limit ${TASKS_PER_STEP}) next) sized
      where coalesce(bytes_before, 0) < ${BYTES_PER_STEP} order by id`;
    const read = await db.transaction((tx) => queryWithoutSorting<{ id: number; matches: boolean | null }>(tx, step));
    found.push(...read.flatMap(({ id, matches }) => (matches ? [id] : [])));
    const last = read.at(-1);
    if (!last || found.length >= search.limit) return found.slice(0, search.limit);
    after = last.id;
  }
}
