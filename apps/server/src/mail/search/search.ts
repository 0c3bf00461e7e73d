import { AgentMailError, type Message, readSearchQuery } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { integers } from '../../db/sql.ts';
import { mapGivingWay } from '../../give-way.ts';
import type { Call, Handler } from '../../projects/call.ts';
import { headerOf, selectMessagePage } from '../messages.ts';
import { messages } from '../tables.ts';
import { candidateSteps } from './candidates.ts';
import { matchesAll } from './matcher.ts';
import { queryOf, type SearchQuery, type Term } from './query.ts';
import { snippetOf } from './snippet.ts';
import { warningsAbout } from './warnings.ts';

async function findIds({ db, project, signal }: Call, terms: Term[], beforeId: number, pageSize: number) {
  const ids: number[] = [];
  for await (const step of candidateSteps({ db, projectId: project.id, terms, pageSize }, beforeId)) {
    if (signal?.aborted) throw new AgentMailError('unavailable', 'The search was given up when its caller left.');
    for (const candidate of step) {
      if (await matchesAll(candidate, terms)) ids.push(candidate.id);
      if (ids.length === pageSize) return ids;
    }
  }
  return ids;
}

async function newestMatches(call: Call, query: SearchQuery, beforeId: number, limit: number) {
  const ids = new Set<number>();
  for (const group of query.groups.length > 0 ? query.groups : [[]])
    for (const id of await findIds(call, [...query.filters, ...group], beforeId, limit)) ids.add(id);
  return [...ids].sort((a, b) => b - a).slice(0, limit);
}

export const searchMessages: Handler<'search_messages'> = async (input, call) => {
  const written = readSearchQuery(input.query ?? '');
  const query = queryOf(written);
  const ids = await newestMatches(call, query, input.before_id ?? Number.MAX_SAFE_INTEGER, input.limit + 1);
  const page = await selectMessagePage<Message>(call.db, {
    source: sql`from ${messages} m where m.id = any(${integers(ids)})`,
    orderBy: ['m.id'],
    newestFirst: true,
    limit: input.limit,
  });
  const phrases = query.groups.flat().flatMap(({ negated, shown }) => (negated || shown.length === 0 ? [] : [shown]));
  const items = await mapGivingWay(page.items, (message) => ({
    ...headerOf(message),
    snippet: snippetOf(message.body_md, phrases.slice(0, 8)),
  }));
  const warnings = await warningsAbout(call, written.flat(), items.length === 0 && input.before_id === undefined);
  return { items, has_more: page.has_more, ...(warnings.length > 0 && { warnings }) };
};
