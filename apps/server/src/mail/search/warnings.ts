/** Says where a query was probably not read as its writer meant it. No query is refused. */
import { nameKey, quote, SEARCH_FIELDS, type SearchTerm, SYSTEM } from '@agent-mail/protocol';
import { findAgents, nearestAgentNames } from '../../agents/queries.ts';
import type { Call } from '../../projects/call.ts';
import { explainThreadId } from '../thread-ids.ts';

const MOST_WARNINGS = 3;

const OPERATORS = SEARCH_FIELDS.map((field) => `${field}:`);
/** `word:value`, but not `std::vector`, `http://x`, `file.ts:42` or `TODO:`. */
const LIKE_AN_OPERATOR = /^[a-z_]{2,20}:(?![:/\\]|$)/i;
/** What other mail programs have, which is worth a warning even if some message has those words. */
const FOREIGN_OPERATOR =
  /^(?:after|agent|author|bcc|before|body|cc|date|has|importance|in|is|kind|label|recipient|sender|since|thread_id|until):(?!:)/i;

function aboutOperator({ field, text, isQuoted }: SearchTerm, foundNothing: boolean): string[] {
  if (field || isQuoted) return [];
  if (OPERATORS.includes(text.toLowerCase())) return [`${quote(text)} has no value, so it was looked for as a word.`];
  const [operator] = FOREIGN_OPERATOR.exec(text) ?? (foundNothing ? LIKE_AN_OPERATOR.exec(text) : null) ?? [];
  if (!operator) return [];
  return [`${quote(operator)} is no operator, so it was looked for as text. The operators are ${OPERATORS.join(' ')}`];
}

async function aboutNames({ db, project }: Call, terms: SearchTerm[]): Promise<string[]> {
  const names = terms.flatMap(({ field, text }) => (field === 'from' || field === 'to' ? text : []));
  if (names.length === 0) return [];
  const known = new Set([SYSTEM, ...(await findAgents(db, project.id, names)).map(({ name_key }) => name_key)]);
  const unknown = names.find((name) => !known.has(nameKey(name)));
  if (unknown === undefined) return [];
  const nearest = await nearestAgentNames(db, project.id, [unknown]);
  return [`Nobody is named ${quote(unknown)}. The nearest names are ${nearest.join(', ')}.`];
}

async function aboutThread({ db, project }: Call, terms: SearchTerm[]): Promise<string[]> {
  const term = terms.find(({ field, negated }) => field === 'thread' && !negated);
  if (!term) return [];
  const { meant_thread_id, warnings = [] } = await explainThreadId(db, project.id, term.text);
  // Search ignores case, so that is not why it found nothing.
  return meant_thread_id?.toLowerCase() === term.text.toLowerCase() ? [] : warnings;
}

export async function warningsAbout(call: Call, terms: SearchTerm[], foundNothing: boolean): Promise<string[]> {
  const warnings = [
    ...(await aboutNames(call, terms)),
    ...(foundNothing ? await aboutThread(call, terms) : []),
    ...terms.flatMap((term) => aboutOperator(term, foundNothing)),
  ];
  return [...new Set(warnings)].slice(0, MOST_WARNINGS);
}
