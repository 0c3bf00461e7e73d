import { AgentMailError, type Message, type MessageHeader, type Page, SYSTEM } from '@agent-mail/protocol';
import { and, eq, getTableColumns, type SQL, sql } from 'drizzle-orm';
import { select } from '../db/query.ts';
import type { Session } from '../db/session.ts';
import { messages } from './tables.ts';

/** A page ends early once its bodies pass this, so that 500 of the largest cannot exhaust the server. */
const PAGE_BYTES = 4 * 1024 * 1024;

const {
  project_id: _project,
  words: _words,
  quoted_texts: _texts,
  quoted_task_id: _task,
  ...shownColumns
} = getTableColumns(messages);
const { body_md: _body, ...headerColumns } = shownColumns;

/** The columns of a message that callers see. */
export const MESSAGE_COLUMNS = shownColumns;

/** The same without the body, from the alias `m`. */
const HEADER_COLUMNS = sql.raw(
  Object.keys(headerColumns)
    .map((name) => `m."${name}"`)
    .join(', '),
);

type Stored<Shape extends MessageHeader> = Omit<Shape, 'options'> & { options: string[] | null };

/** The server answers a question only with its default. */
export const isDefaultAnswer = ({ kind, from }: Pick<Message, 'kind' | 'from'>) => kind === 'answer' && from === SYSTEM;

/** Only questions show `options`. */
export function present<Shape extends MessageHeader>({ options, ...message }: Stored<Shape>): Shape {
  if (isDefaultAnswer(message)) return { ...message, is_default: true } as unknown as Shape;
  return (options ? { ...message, options } : message) as unknown as Shape;
}

export function headerOf<Whole extends Pick<Message, 'body_md'>>({ body_md: _body, ...header }: Whole) {
  return header;
}

export async function requireMessage(session: Session, projectId: number, id: number): Promise<Message> {
  const [row] = await session.query(
    select(MESSAGE_COLUMNS)
      .from(messages)
      .where(and(eq(messages.id, id), eq(messages.project_id, projectId))),
  );
  if (row) return present<Message>(row);
  throw new AgentMailError(
    'message_not_found',
    `There is no message ${id} in this project. Take the id from fetch_inbox or search_messages.`,
  );
}

export interface PageQuery {
  /** From, join and where, with the messages as `m`. */
  source: SQL;
  /** The columns of the index that the source is read by, ending in a message id. */
  orderBy: string[];
  newestFirst: boolean;
  limit: number;
  extraColumns?: SQL;
  withBodies?: boolean;
}

export async function selectMessagePage<Shape extends MessageHeader>(
  session: Session,
  { source, orderBy, newestFirst, limit, extraColumns = sql.empty(), withBodies = true }: PageQuery,
): Promise<Page<Shape>> {
  const order = sql.raw(`order by ${orderBy.map((column) => (newestFirst ? `${column} desc` : column))}`);
  const bytesBefore = sql`sum(octet_length(m.body_md)) over (${order} rows between unbounded preceding and 1 preceding)`;
  const body = withBodies
    ? sql`, case when ${bytesBefore} > ${sql.raw(String(PAGE_BYTES))} then null else m.body_md end as body_md`
    : sql.empty();
  const rows = await session.query<Stored<Shape> & { body_md?: string | null }>(
    sql`select ${HEADER_COLUMNS}${body}${extraColumns} ${source} ${order} limit ${limit + 1}`,
  );
  const kept = rows.slice(0, limit).filter((row) => row.body_md !== null);
  return { items: kept.map((row) => present<Shape>(row)), has_more: rows.length > kept.length };
}
