import type * as z from 'zod';
import { AgentMailError } from './errors.ts';
import { LIMITS } from './limits.ts';
import { quote } from './text.ts';

type Issue = z.core.$ZodIssue;

const EXPECTED: Record<string, string> = {
  int: 'an integer',
  array: 'a list',
  object: 'a JSON object',
  record: 'a JSON object',
  boolean: 'true or false',
};

function describeValue(value: unknown): string {
  if (typeof value === 'string') return `the text ${quote(value)}`;
  if (Array.isArray(value)) return 'a list';
  return value !== null && typeof value === 'object' ? 'an object' : String(value);
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is required; add it';
      return `must be ${EXPECTED[issue.expected] ?? `a ${issue.expected}`}, not ${describeValue(issue.input)}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_big':
      return issue.origin === 'array'
        ? `has more than ${issue.maximum} entries; send fewer at a time`
        : `must be at most ${issue.maximum}`;
    case 'too_small':
      return `must be at least ${issue.minimum}`;
    case 'unrecognized_keys':
      return `the fields are: ${Object.keys((issue.inst as z.ZodObject).shape).join(', ') || 'none'}`;
    default:
      return undefined;
  }
}

function sentence(issue: Issue): string {
  const [field = 'The input', ...indexes] = issue.path.map(String);
  const place = field + indexes.map((index) => `[${index}]`).join('');
  if (issue.code !== 'unrecognized_keys') return `${place} ${issue.message}.`;
  const unknown = issue.keys.slice(0, 5).map(quote).join(', ');
  return `Unknown field ${unknown}${issue.path.length > 0 ? ` in ${place}` : ''}; ${issue.message}.`;
}

function isPastLimit(issue: Issue): boolean {
  if (issue.code === 'too_big') return issue.origin === 'array';
  return issue.code === 'custom' && issue.params?.code === 'too_large';
}

export function checkJsonDepth(value: unknown, levels: number): void {
  if (value === null || typeof value !== 'object') return;
  if (levels === 0) {
    throw new AgentMailError('too_large', `The JSON is nested deeper than ${LIMITS.jsonDepth} levels; flatten it.`);
  }
  for (const item of Object.values(value)) checkJsonDepth(item, levels - 1);
}

/** Refuses a list that no field allows, before the schema spends time on each entry. */
function checkListLengths(input: unknown): void {
  for (const [field, value] of Object.entries(input ?? {})) {
    if (Array.isArray(value) && value.length > LIMITS.checkedFiles) {
      throw new AgentMailError('too_large', `${quote(field)} has ${value.length} entries; send fewer at a time.`);
    }
  }
}

/** The input with its defaults, or an `AgentMailError` that names each wrong field. */
export function validate<Schema extends z.ZodObject>(schema: Schema, input: unknown): z.output<Schema> {
  checkListLengths(input);
  checkJsonDepth(input, LIMITS.jsonDepth);
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // Parsed again for the wording, since passing any option slows every parse.
  const issues = (schema.safeParse(input, { error: explain }).error ?? result.error).issues.slice(0, 5);
  throw new AgentMailError(issues.some(isPastLimit) ? 'too_large' : 'invalid_input', issues.map(sentence).join(' '));
}
