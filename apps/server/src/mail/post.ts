import type { Instant, Message } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { precompile } from '../db/compile.ts';
import type { Session } from '../db/session.ts';
import { given } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { type Draft, letterOf, messageOf, sentData } from './draft.ts';
import { NEXT_MESSAGE_ID, STORE, type StoreValues, storeValues } from './store.ts';

const store = precompile<StoreValues & { ids: number[]; clock: Instant }>(sql`
  with head as (select ${given('ids', 'bigint[]')} as ids, ${given('clock', 'timestamptz')} as clock), ${STORE} select`);

/** Ids for new messages. Taken under the project's lock, so they rise in commit order. */
export async function nextMessageIds(session: Session, count: number): Promise<number[]> {
  const rows = await session.query<{ id: number }>(
    sql`select ${NEXT_MESSAGE_ID} as id from generate_series(1, ${count}::int)`,
  );
  return rows.map(({ id }) => id);
}

/** Stores messages under ids from `nextMessageIds`. */
export function postWithIds(tx: ProjectWrite, drafts: Draft[], ids: number[]): Message[] {
  const letters = drafts.map(letterOf);
  if (letters.length > 0) tx.write(store({ ids, clock: tx.clock, ...storeValues(tx.projectId, letters) }));
  return letters.map((letter, index) => {
    const message = messageOf(letter, ids[index] as number, tx.tick());
    tx.emit('message.sent', message.from, sentData(letter, message));
    return message;
  });
}

export async function postMessage(tx: ProjectWrite, draft: Draft): Promise<Message> {
  return postWithIds(tx, [draft], await nextMessageIds(tx, 1))[0] as Message;
}
