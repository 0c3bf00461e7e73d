import { createHash, randomBytes } from 'node:crypto';
import { AgentMailError, type Token } from '@agent-mail/protocol';
import { type SQL, sql } from 'drizzle-orm';
import type { OpenHandler } from '../call.ts';
import type { Database } from '../db/database.ts';
import { one, type Session, toPage } from '../db/session.ts';
import { projects } from '../projects/tables.ts';
import { type TokenRow, tokens } from './tables.ts';

export const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

/** Runs a statement that gives token rows, and shows them without their hashes. */
function shown(session: Session, statement: SQL): Promise<Token[]> {
  return session.query(sql`
    with t as (${statement})
    select t.id, t.scope, p.human_key as project_key, t.agent_name, t.created_ts
    from t left join ${projects} p on p.id = t.project_id order by t.id`);
}

async function issue(session: Session, grant: Pick<TokenRow, 'scope' | 'project_id' | 'agent_name'>) {
  const token = `am_${randomBytes(24).toString('base64url')}`;
  const insert = sql`
    insert into ${tokens} (hash, scope, project_id, agent_name, created_ts)
    values (${hashOf(token)}, ${grant.scope}, ${grant.project_id}, ${grant.agent_name}, clock_timestamp()) returning *`;
  return { ...(await one(shown(session, insert))), token };
}

/** Makes an admin token if there is none. Of servers that start together, one does. */
export function issueFirstAdminToken(db: Database): Promise<string | undefined> {
  return db.transaction(async (tx) => {
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('agent_mail.tokens'))`);
    const existing = await tx.query(sql`select id from ${tokens} where scope = 'admin' limit 1`);
    return existing.length > 0
      ? undefined
      : (await issue(tx, { scope: 'admin', project_id: null, agent_name: null })).token;
  });
}

export const createToken: OpenHandler<'create_token'> = async ({ scope, project_key, agent_name }, call) => {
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

export const listTokens: OpenHandler<'list_tokens'> = async ({ after_id = 0, limit }, { db }) =>
  toPage(
    await shown(db, sql`select * from ${tokens} where id > ${after_id}::bigint order by id limit ${limit + 1}`),
    limit,
  );

export const revokeToken: OpenHandler<'revoke_token'> = async ({ id }, { db }) => {
  const [token] = await shown(db, sql`delete from ${tokens} where id = ${id}::bigint returning *`);
  if (!token)
    throw new AgentMailError(
      'not_found',
      `There is no token ${id}; it may be revoked already. List the tokens for their ids.`,
    );
  return token;
};
