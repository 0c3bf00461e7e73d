/**
 * Agents write paths, globs and identifiers without backticks, so a Markdown mark counts only where it cannot be part
 * of one: at the outer edge of a word, and not beside a slash. The inbox draws by this rule, and subjects follow it.
 */
import { cutAt, shorten } from './text.ts';

// Cased letters only, since Chinese and Japanese put no space around a mark.
const WORD_BEFORE = /[\p{LC}\p{N}_/\\.)\]}*-]$/u;
const WORD_AFTER = /^(?:[\p{LC}\p{N}_/\\([{*]|[.-][\p{L}\p{N}*{[])/u;
const NOT_WRAPPED = /^$|[\s/\\]/;
/** The characters on both sides of a glob that stands alone, as in `"**"`, `(**)` and `{**,a}`. */
const AROUND_GLOB = /^(?:""|''|“”|‘’|[([{,][,)\]}])$/;

/** Whether the run of marks from `start` to `end` may open emphasis, and whether it may close it. */
function markSides(text: string, start: number, end: number): { opens: boolean; closes: boolean } {
  const [before, after] = [text.charAt(start - 1), text.charAt(end)];
  if (AROUND_GLOB.test(before + after)) return { opens: false, closes: false };
  return {
    opens: !WORD_BEFORE.test(before) && !NOT_WRAPPED.test(after),
    closes: !WORD_AFTER.test(text.slice(end, end + 2)) && !NOT_WRAPPED.test(before),
  };
}

/** The same for a run of `length` marks, in the form of markdown-it's `scanDelims`. */
export function delimiterRun(text: string, start: number, length: number) {
  const { opens, closes } = markSides(text, start, start + length);
  const isName = text.startsWith('__', start);
  // Or the star of `*.ts` would pair with the end of the bold text around it.
  const isGlob = length === 1 && /[._{-]/.test(text.charAt(start + 1));
  return { length, can_open: opens && !isName && !isGlob, can_close: closes && !isName };
}

const SUBJECT_LENGTH = 200;
/** A line that is more than a rule, or a code fence with its language. */
const LINE_WITH_WORDS = /^(?![ \t]*(?:-{3,}|(?:`{3,}|~{3,})\w*)[ \t]*$)[ \t]*(\S.*)/m;
const QUOTE_AND_HEADING_MARKS = /^(?:> +)*(?:#{1,6}[ \t]+)?(?=\S)/;
const CODE_OR_BOLD = /`[^`]*`|\*\*([^\s*/\\](?:[^*]|\*(?!\*))*)\*\*/g;

function withoutBold(line: string): string {
  return line.replace(CODE_OR_BOLD, (whole, inner: string | undefined, start: number) => {
    const end = start + whole.length;
    return inner && markSides(line, start, start + 2).opens && markSides(line, end - 2, end).closes ? inner : whole;
  });
}

/** The subject of a message that was given none: its first line of words, as plain text. */
export function subjectFrom(body: string): string {
  const line = cutAt(LINE_WITH_WORDS.exec(body)?.[1] ?? /\S.*/.exec(body)?.[0] ?? '', SUBJECT_LENGTH * 2).trim();
  return shorten(withoutBold(line.replace(QUOTE_AND_HEADING_MARKS, '')), SUBJECT_LENGTH);
}
