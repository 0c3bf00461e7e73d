/** The parts of a title in a Markdown plan, such as "Task 3: Add the route (depends on Task 1) ✅". */

const NUMBER = String.raw`\d{1,9}(?:\.\d{1,9}){0,5}[a-z]?`;
const TASK_WORD = 'task|step|t';
const WORD = `${TASK_WORD}|phase|stage|milestone|wave`;

/** A word and a number. Its groups are the two. */
export const LABEL = String.raw`(?:(${WORD})s?[ -]?)?#?(${NUMBER})(?![\p{L}\p{N}])`;
// A bare number counts only with the punctuation of a label, as in "2.1 Add" or "3. Add", and not in "404 page".
const LEADING_LABEL = new RegExp(String.raw`^(?!\d+[a-z]? )${LABEL}[ :.)\]–—-]*`, 'iu');
const TASK_TITLE = new RegExp(`^(?:${TASK_WORD})(?:[ -]?#?${NUMBER}\\b|:)`, 'i');
const TICK = '[✅✔✓☑]\uFE0F?';
const DONE_WORD = String.raw`[([]?(?:done|completed?)[)\]]?`;
// A tick in the middle, as in "Show ✅ on success", is part of the title.
const DONE_SIGN = new RegExp(
  String.raw`(?<=^|: )${TICK}|(?:${TICK}(?: ?${DONE_WORD})?|(?=[([])${DONE_WORD}|\[x\])$`,
  'giu',
);
/** Emoji and brackets, which may stand before a label. */
const ORNAMENT = /^[^\p{L}\p{N}]+/u;

/** Its group is the list of what is waited for. */
export const DEPENDENCIES_IN_BRACKETS = /\((?:depends on|blocked by)\b:? ?([^()]*)\)/gi;

/** One spelling for "Task 3", "T003" and "3". */
export function normalLabel(word: string | undefined, number: string): string {
  const kind = word?.toLowerCase() ?? 'task';
  return `${TASK_WORD.split('|').includes(kind) ? 'task' : kind} ${number.toLowerCase().replace(/\b0+(?=\d)/g, '')}`;
}

export const withoutDoneSign = (title: string) => title.replace(DONE_SIGN, '').trim();

export const isTaskTitle = (title: string) => TASK_TITLE.test(title.replace(ORNAMENT, ''));

export function labelOf(title: string): string | undefined {
  const [, word, number] = LEADING_LABEL.exec(title.replace(ORNAMENT, '')) ?? [];
  return number && normalLabel(word, number);
}

/** What stays the same when a task is renumbered, ticked off or given other dependencies. */
export function wordsOf(title: string): string {
  const plain = withoutDoneSign(title).replace(DEPENDENCIES_IN_BRACKETS, '').replace(/\s+/g, ' ').trim();
  const words = labelOf(plain) ? plain.replace(ORNAMENT, '').replace(LEADING_LABEL, '') : plain;
  return (words || plain).normalize().toLowerCase();
}
