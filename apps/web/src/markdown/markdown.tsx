import { cutAt } from '@agent-mail/protocol';
import { useMemo, useState } from 'react';
import { Marked, matchesIn } from '../ui/marked.tsx';
import { elementsOf } from './elements.tsx';
import { parseMarkdown } from './parse.ts';

/** A pasted log of 256 KiB would bury the thread, and be slow to scroll past. */
const SHOWN_AT_FIRST = 12_000;
const PLAIN_TOKENS = new Set(['paragraph_open', 'paragraph_close', 'inline', 'text', 'softbreak']);

interface Props {
  text: string;
  /** For a caller with a "Show as written" switch of its own. Otherwise text that has any Markdown gets one here. */
  asWritten?: boolean;
  /** What a search looks for. Its matches are marked, and never folded away. */
  sought?: RegExp;
}

export function Markdown({ text, asWritten, sought }: Props) {
  const [whole, setWhole] = useState(false);
  const [switchedOn, setSwitchedOn] = useState(false);
  const hasLateMatch = useMemo(() => matchesIn(text, sought).some(({ end }) => end > SHOWN_AT_FIRST), [text, sought]);
  const isCut = !whole && !hasLateMatch && text.length > SHOWN_AT_FIRST * 1.25;
  const shown = isCut ? cutAt(text, SHOWN_AT_FIRST) : text;
  const { elements, isPlain } = useMemo(() => {
    const tokens = parseMarkdown(shown);
    const isPlain = tokens.flatMap((token) => token.children ?? token).every(({ type }) => PLAIN_TOKENS.has(type));
    return { elements: elementsOf(tokens, sought), isPlain };
  }, [shown, sought]);

  return (
    <div>
      <div className="markdown" dir="auto">
        {(asWritten ?? switchedOn) ? (
          <p className="plain-text">
            <Marked text={shown} sought={sought} />
          </p>
        ) : (
          elements
        )}
      </div>
      {isCut && (
        <button type="button" className="show-rest" onClick={() => setWhole(true)}>
          Show the other {(text.length - SHOWN_AT_FIRST).toLocaleString('en')} characters
        </button>
      )}
      {asWritten === undefined && !isPlain && (
        <button type="button" className="as-link as-written" onClick={() => setSwitchedOn(!switchedOn)}>
          {switchedOn ? 'Show formatted' : 'Show as written'}
        </button>
      )}
    </div>
  );
}
