import { createHash, randomBytes } from 'node:crypto';
import { AgentMailError } from '@agent-mail/protocol';
import { eq, gt, sql } from 'drizzle-orm';
import type { Database } from '../db/database.ts';
import { deleteFrom, insertInto, named, select, selectAll } from '../db/query.ts';
import { one, type Session, toPage } from '../db/session.ts';
import { asBigint } from '../db/sql.ts';
import type { ServerHandler } from '../projects/call.ts';
import { projects } from '../projects/tables.ts';
import { type TokenRow, tokens } from './tables.ts';

export const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

/** A token as it is shown: without its hash, and with its project's key. */
const SHOWN = {
  id: tokens.id,
  scope: tokens.scope,
  project_key: sql<string | null>`(select p.human_key from ${projects} p where p.id = project_id)`,
  agent_name: tokens.agent_name,
  created_ts: tokens.created_ts,
};

async function issue(session: Session, grant: Pick<TokenRow, 'scope' | 'project_id' | 'agent_name'>) {
  const token = `am_${randomBytes(24).toString('base64url')}`;
  const row = { hash: hashOf(token), created_ts: sql`clock_timestamp()`, ...grant };
  return { ...(await one(session.query(insertInto(tokens).values(row).returning(named(SHOWN))))), token };
}

/** Makes an admin token if there is none. Of servers that start together, one does. */
export function issueFirstAdminToken(db: Database): Promise<string | undefined> {
  return db.transaction(async (tx) => {
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('agent_mail.tokens'))`);
    const existing = await tx.query(selectAll().from(tokens).where(eq(tokens.scope, 'admin')).limit(1));
    return existing.length > 0
      ? undefined
      : (await issue(tx, { scope: 'admin', project_id: null, agent_name: null })).token;
  });
}

export const createToken: ServerHandler<'create_token'> = async ({ scope, project_key, agent_name }, call) => {
  const checkField = (field: string, value: unknown, needed: boolean) => {
    if (needed === (value !== undefined)) return;
    throw new AgentMailError(
      'invalid_input',
      `A token of the scope ${scope} ${needed ? 'needs' : 'takes no'} ${field}. Correct one or the other.`,
    );
  };
  checkField('project_key', project_key, scope !== 'admin');
  checkField('agent_name', agent_name, scope === 'agent');
  const project = project_key === undefined ? undefined : await call.projects.require(project_key);
  return issue(call.db, { scope, project_id: project?.id ?? null, agent_name: agent_name ?? null });
};

export const listTokens: ServerHandler<'list_tokens'> = async ({ after_id = 0, limit }, { db }) => {
  const rows = await db.query(
    select(SHOWN)
      .from(tokens)
      .where(gt(tokens.id, asBigint(after_id)))
      .orderBy(tokens.id)
      .limit(limit + 1),
  );
  return toPage(rows, limit);
};

export const readScope: ServerHandler<'read_scope'> = async (_input, { caller }) => ({ scope: caller.scope ?? 'read' });

export const revokeToken: ServerHandler<'revoke_token'> = async ({ id }, { db }) => {
  const [token] = await db.query(
    deleteFrom(tokens)
      .where(eq(tokens.id, asBigint(id)))
      .returning(named(SHOWN)),
  );
  if (!token)
    throw new AgentMailError(
      'not_found',
      `There is no token ${id}; it may be revoked already. List the tokens for their ids.`,
    );
  return token;
};
