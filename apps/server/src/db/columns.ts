import { bigint, customType, pgSchema, timestamp } from 'drizzle-orm/pg-core';

export const schema = pgSchema('agent_mail');

export const bigId = () => bigint({ mode: 'number' });

/** Arrives as an `Instant`; see `COLUMN_PARSERS`. */
export const instant = () => timestamp({ withTimezone: true, mode: 'string' });

/** Text that sorts by its bytes, so that a prefix is a range of an index in any locale. */
export const byteText = customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' });
