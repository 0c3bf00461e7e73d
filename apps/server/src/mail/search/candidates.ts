/**
 * The messages that may match some terms, newest first. They are read in steps of bounded cost, since the embedded
 * engine answers nobody while a statement runs.
 */
import { type SQL, sql } from 'drizzle-orm';
import type { Database } from '../../db/database.ts';
import { equalsAsRange, integers, PLANNED_APART, texts } from '../../db/sql.ts';
import { messages } from '../tables.ts';
import type { Candidate } from './matcher.ts';
import type { Term } from './query.ts';

/** A step ends after this many messages or bytes. A common word fills its page from the first, without the index. */
const STEP_MESSAGES = 1000;
const STEP_BYTES = 1024 * 1024;
/** The most candidates that a step gives, after a first one that gives a page. */
const STEP_CANDIDATES = 200;

// The database is given only the longest few of the terms, cut short. Each costs it a pass over a message.
const MOST_NEEDLES = 3;
const NEEDLE_LENGTH = 24;
const MOST_ENTRIES = 32;

export interface Search {
  db: Database;
  projectId: number;
  terms: Term[];
  pageSize: number;
}

type Row = Candidate & { id: number; is_oldest: boolean };

const longest = (some: string[], count: number) =>
  [...new Set(some)].sort((a, b) => b.length - a.length).slice(0, count);

const containing = (needles: string[]) =>
  texts(
    longest(needles, MOST_NEEDLES).map((needle) => {
      const start = Array.from(needle).slice(0, NEEDLE_LENGTH).join('');
      return `%${start.replace(/[\\%_]/g, '\\$&')}%`;
    }),
  );

/** The last row is where the step has ended, and is given even if it is no candidate. */
function readStep({ db, terms }: Search, among: SQL, most: number): Promise<Row[]> {
  const wanted = terms.filter(({ negated }) => !negated);
  const needles = wanted.flatMap(({ phrase, entries }) => phrase ?? entries.map((entry) => ` ${entry} `));
  const literals = wanted.flatMap(({ literal }) => literal ?? []);
  const text = terms.some(({ literal }) => literal !== undefined) ? sql`subject || ' ' || body_md` : sql`''::text`;
  const [stepMessages, stepBytes] = [STEP_MESSAGES, STEP_BYTES].map((count) => sql.raw(String(count)));
  return db.query<Row>(sql`
    select id, words, subject, ${text} as text, is_oldest from (
      select project_id, id, words, subject, body_md, size, sum(size) over newest as bytes,
        row_number() over newest as place, lead(id) over newest is null as is_oldest
      from ${messages}, lateral (select octet_length(words) + octet_length(body_md) as size) sized where ${among}
      window newest as (order by project_id desc, id desc rows unbounded preceding)
      order by project_id desc, id desc limit ${stepMessages}) step
    where case
      when bytes - size >= ${stepBytes} then false
      when bytes >= ${stepBytes} or place = ${stepMessages} or is_oldest then true
      else words like all(${containing(needles)}) and ${text} like all(${containing(literals)}) end
    order by project_id desc, id desc limit ${most}`);
}

async function findInIndex({ db, projectId }: Search, entries: string[], beforeId: number): Promise<number[]> {
  // A transaction has sequential scans off, which would split every message into words again. `PLANNED_APART` keeps
  // the planner from walking all messages in id order.
  const [found] = await db.transaction((tx) =>
    tx.query<{ ids: number[] | null }>(sql`
      select json_agg(id order by id desc) as ids from (
        select id, project_id from ${messages}
        where string_to_array(words, ' ') @> ${texts(longest(entries, MOST_ENTRIES))} ${PLANNED_APART}) indexed
      where project_id = ${projectId} and id < ${beforeId}`),
  );
  return found?.ids ?? [];
}

async function* stepsThrough(search: Search, ids: number[]): AsyncGenerator<Row[]> {
  for (let start = 0, most = search.pageSize; start < ids.length; most = STEP_CANDIDATES) {
    const some = ids.slice(start, start + STEP_MESSAGES);
    const rows = await readStep(search, sql`id = any(${integers(some)})`, most);
    yield rows;
    const last = rows.at(-1);
    start += !last || last.is_oldest ? some.length : some.indexOf(last.id) + 1;
  }
}

/** Walks back through the project for as long as that finds many, and then asks the index if the terms allow it. */
export async function* candidateSteps(search: Search, beforeId: number): AsyncGenerator<Row[]> {
  const inProject = equalsAsRange(sql`project_id`, search.projectId);
  const entries = search.terms.flatMap((term) => (term.negated ? [] : term.entries));
  for (let before = beforeId, most = search.pageSize; ; most = STEP_CANDIDATES) {
    const rows = await readStep(search, sql`${inProject} and id < ${before}`, most);
    yield rows;
    const last = rows.at(-1);
    if (!last || last.is_oldest) return;
    before = last.id;
    if (rows.length < most && entries.length > 0)
      return yield* stepsThrough(search, await findInIndex(search, entries, before));
  }
}
