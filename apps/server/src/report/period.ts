import type { Instant } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { Database } from '../db/database.ts';
import { andIf } from '../db/sql.ts';

/** What a report covers. */
export interface Period {
  db: Database;
  projectId: number;
  since: Instant;
  until: Instant;
  threadId?: string;
  signal?: AbortSignal;
}

/** Of a result, an error, a note, a question or an answer. */
export const TEXT_LENGTH = 300;

/** A text's start, a little longer than is shown, so that `shorten` can tell that it was cut. */
export const startOf = (text: SQL): SQL => sql`left(${text}, ${sql.raw(String(TEXT_LENGTH + 2))})`;

/** `and <the row is of the period's thread>`, if it has one. */
export const andInThread = ({ threadId }: Period, column: SQL): SQL => andIf(threadId, sql`${column} = ${threadId}`);
