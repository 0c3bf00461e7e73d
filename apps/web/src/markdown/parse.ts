/**
 * Markdown that takes no character out of a path, a glob or an identifier. Whatever could be part of one stays on the
 * page: backslashes, entities, angle brackets, underscores, single stars, and links that lead to no web address.
 */
import { delimiterRun } from '@agent-mail/protocol';
import MarkdownIt, { type StateBlock, type Token } from 'markdown-it';
import { keepTableCells } from './table-cells.ts';

const WEB_ADDRESS = /^(https?:\/\/|mailto:)/i;
/** A diff, a comparison or redirection, a prompt, or a line of cron. Each would pass for a list or a quote. */
const STARTS_CODE = /^(diff --git |@@ -\d|>[^\s>]|>>>|\* \* \* \S)/;

// With `reference`, a line such as `[ERROR]: timeout` would pass for a link's definition, and vanish.
const DROP_CHARACTERS = ['reference', 'escape', 'entity', 'autolink', 'lheading'];
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable(DROP_CHARACTERS);

// Or `README.md` and `setup.py` would be links to Moldova and Paraguay.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = (address) => WEB_ADDRESS.test(address);
parser.normalizeLinkText = (address) => address;

// `validateLink` is not asked about an empty address, as in `handlers[0]()`.
const { parseLinkLabel } = parser.helpers;
parser.helpers = {
  ...parser.helpers,
  parseLinkLabel(state, ...rest) {
    const end = parseLinkLabel(state, ...rest);
    return /^\]\(<?\w/.test(state.src.slice(end, end + 4)) ? end : -1;
  },
};

parser.inline.State = class extends parser.inline.State {
  override scanDelims(start: number, canSplitWord: boolean) {
    return delimiterRun(this.src, start, super.scanDelims(start, canSplitWord).length);
  }
};

// The parser's own rule drops the next line's indentation, which in Python or YAML is part of the meaning.
parser.inline.ruler.at('newline', (state, onlyAsks) => {
  if (state.src[state.pos] !== '\n') return false;
  if (!onlyAsks) state.push('softbreak', 'br', 0);
  state.pos += 1;
  return true;
});

/** Takes the lines up to the next blank one as they are. */
function unfencedCode(state: StateBlock, start: number, limit: number, onlyAsks: boolean): boolean {
  const from = (state.bMarks[start] ?? 0) + (state.tShift[start] ?? 0);
  if (!STARTS_CODE.test(state.src.slice(from, from + 12))) return false;
  if (onlyAsks) return true;
  let end = start + 1;
  while (end < limit && !state.isEmpty(end) && (state.sCount[end] ?? 0) >= state.blkIndent) end += 1;
  state.push('code_block', 'code', 0).content = state.getLines(start, end, state.blkIndent, true);
  state.line = end;
  return true;
}
parser.block.ruler.before('blockquote', 'unfenced_code', unfencedCode, { alt: ['paragraph'] });
parser.core.ruler.after('block', 'table_cells', keepTableCells);

export const parseMarkdown = (text: string): Token[] => parser.parse(text, {});
