/** Reads a beads export: one JSON object to a line. docs/plans.md says what becomes of each field. */

import { AgentMailError, fields, quote, shorten, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { someOf } from '../output/phrases.ts';
import { linesOf, type Plan, PlanError, type PlanItem, paragraphs, readPriority } from './plan.ts';

const WORK_TO_DO = ['open', 'in_progress', 'blocked', 'hooked'];
const NOT_WORK = ['agent', 'message', 'convoy'];
const BLOCKING = ['blocks', 'conditional-blocks', 'waits-for'];
const PARENT = 'parent-child';
const KNOWN_LINKS = [...BLOCKING, PARENT, 'related', 'discovered-from', 'tracks'];
/** How far up an epic is looked for, so that parents in a circle end the search. */
const DEEPEST_NESTING = 100;
const EXPORT_AGAIN = 'Mend the line, or run "bd export" again.';

const text = z.string().nullish();
const Bead = z.object({
  // An epic's id becomes a thread's, which is the stricter of the two.
  id: fields.threadId,
  title: text,
  description: text,
  design: text,
  acceptance_criteria: text,
  notes: text,
  status: text,
  priority: z.unknown().optional(),
  issue_type: text,
  assignee: text,
  owner: text,
  defer_until: text,
  dependencies: z.array(z.object({ depends_on_id: z.string(), type: text })).nullish(),
});
type Bead = z.output<typeof Bead> & { line: number };

function parseLine(source: string, line: number): object {
  if (/^(<{7}|={7}|>{7})/.test(source)) throw new PlanError('this is a merge conflict. Resolve it first.', line);
  if (source.startsWith('['))
    throw new PlanError('this starts a JSON list. Import what "bd export" writes: one object to a line.', line);
  let value: unknown;
  try {
    value = JSON.parse(source);
  } catch (error) {
    throw new PlanError(`this is not one whole JSON object (${(error as Error).message}). ${EXPORT_AGAIN}`, line);
  }
  if (value !== null && typeof value === 'object') return value;
  throw new PlanError(`this is JSON, but no object. ${EXPORT_AGAIN}`, line);
}

function toBead(record: object, line: number): Bead {
  try {
    return { ...validate(Bead, record), line };
  } catch (error) {
    throw error instanceof AgentMailError ? new PlanError(`${error.message} ${EXPORT_AGAIN}`, line) : error;
  }
}

/** The beads by id, and the lines that are records of another kind. */
function parseLines(source: string): { beads: Map<string, Bead>; others: PlanItem[] } {
  const beads = new Map<string, Bead>();
  const others: PlanItem[] = [];
  const lines = linesOf(source).map((line) => line.trim());
  for (const [index, content] of lines.entries()) {
    if (content === '') continue;
    const line = index + 1;
    const record = parseLine(content, line);
    if ('_type' in record && typeof record._type === 'string' && record._type !== 'issue') {
      const reason = `a record of type ${quote(record._type)}, which is not work`;
      others.push({ line, key: `line ${line}`, title: '', state: 'ignored', reason, parents: [], waitsFor: [] });
      continue;
    }
    const bead = toBead(record, line);
    const first = beads.get(bead.id);
    if (!first) beads.set(bead.id, bead);
    else if (lines[first.line - 1] !== content) {
      throw new PlanError(`${quote(bead.id)} is also on line ${first.line}, and the two differ. Keep one.`, line);
    }
  }
  return { beads, others };
}

const wordOf = (written: string | null | undefined, otherwise: string) => written?.trim().toLowerCase() || otherwise;

const linksOf = ({ dependencies }: Bead) =>
  (dependencies ?? []).map(({ depends_on_id, type }) => ({ id: depends_on_id, type: wordOf(type, 'blocks') }));

const linked = (bead: Bead, types: string[]) =>
  linksOf(bead).flatMap(({ id, type }) => (types.includes(type) ? id : []));

const isEpic = (bead: Bead) => wordOf(bead.issue_type, 'task') === 'epic';

function stateOf(bead: Bead, hasChildren: boolean, now: number): Pick<PlanItem, 'state' | 'reason'> {
  const [status, type] = [wordOf(bead.status, 'open'), wordOf(bead.issue_type, 'task')];
  if (status === 'closed') return { state: 'done', reason: 'closed' };
  if (status === 'tombstone') return { state: 'ignored', reason: 'deleted (a tombstone)' };
  if (NOT_WORK.includes(type)) return { state: 'ignored', reason: `of type ${type}, which is not work` };
  if (status === 'pinned') return { state: 'ignored', reason: 'pinned, which is not work' };
  if (status === 'deferred') return { state: 'later', reason: 'deferred' };
  if (!WORK_TO_DO.includes(status)) return { state: 'later', reason: `in the unknown status ${quote(status)}` };
  const until = bead.defer_until ?? '';
  if (Date.parse(until) > now) return { state: 'later', reason: `deferred until ${until.slice(0, 10)}` };
  if (isEpic(bead) && hasChildren) return { state: 'group', reason: 'an epic, which is the thread of its children' };
  return { state: 'open' };
}

function nearestEpic(bead: Bead, parentOf: Map<Bead, Bead | undefined>): Bead | undefined {
  let parent = parentOf.get(bead);
  for (let depth = 0; parent && depth < DEEPEST_NESTING; depth++, parent = parentOf.get(parent)) {
    if (isEpic(parent)) return parent;
  }
  return undefined;
}

function describe(bead: Bead, epic: Bead | undefined): string {
  const section = (heading: string, body?: string | null) => body?.trim() && `## ${heading}\n\n${body.trim()}`;
  return paragraphs(
    bead.description?.trim(),
    section('Design', bead.design),
    section('Acceptance criteria', bead.acceptance_criteria),
    section('Notes', bead.notes),
    epic?.title && `Part of the epic ${epic.id}: ${shorten(epic.title, 200)}`,
  );
}

function unknownLinkWarnings(beads: Bead[]): string[] {
  const linesByType = new Map<string, Set<string>>();
  for (const bead of beads) {
    for (const { type } of linksOf(bead).filter(({ type }) => !KNOWN_LINKS.includes(type))) {
      linesByType.set(type, (linesByType.get(type) ?? new Set<string>()).add(String(bead.line)));
    }
  }
  return [...linesByType].map(
    ([type, lines]) =>
      `The dependency type ${quote(type)} (line ${someOf([...lines])}) is unknown, and blocks nothing. If it should, change it to "blocks".`,
  );
}

/** `thread` is for the tasks that are in no epic. */
export function readBeads(source: string, thread?: string, now = Date.now()): Plan {
  const { beads: byId, others } = parseLines(source);
  const beads = [...byId.values()];
  const haveChildren = new Set(beads.flatMap((bead) => linked(bead, [PARENT])));
  const parentOf = new Map(beads.map((bead) => [bead, linked(bead, [PARENT]).flatMap((id) => byId.get(id) ?? [])[0]]));
  const warnings = unknownLinkWarnings(beads);

  const items = beads.map((bead): PlanItem => {
    const { line, id: key } = bead;
    const item = {
      line,
      key,
      title: bead.title?.replace(/\s+/g, ' ').trim() ?? '',
      ...stateOf(bead, haveChildren.has(key), now),
      parents: linked(bead, [PARENT]),
      waitsFor: linked(bead, BLOCKING),
    };
    if (item.state !== 'open') return item;
    if (item.title === '') throw new PlanError(`${quote(key)} has no title. Give it one.`, line);
    const epic = nearestEpic(bead, parentOf);
    return {
      ...item,
      description: describe(bead, epic),
      priority: readPriority(bead.priority, line, warnings),
      thread: epic?.id ?? thread,
      assignee: bead.assignee?.trim() || bead.owner?.trim() || undefined,
    };
  });
  return { format: 'beads', items: [...items, ...others].sort((a, b) => a.line - b.line), warnings };
}
