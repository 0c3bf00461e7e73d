import { cutAt } from '@agent-mail/protocol';
import { useMemo, useState } from 'react';
import { markdownElements } from './elements.tsx';

/** A pasted log of 256 KiB would bury the thread, and be slow to scroll past. */
const SHOWN_AT_FIRST = 12_000;

export function Markdown({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  const isCut = !whole && text.length > SHOWN_AT_FIRST * 1.25;
  const elements = useMemo(() => markdownElements(isCut ? cutAt(text, SHOWN_AT_FIRST) : text), [text, isCut]);
  return (
    <>
      <div className="markdown" dir="auto">
        {elements}
      </div>
      {isCut && (
        <button type="button" className="show-rest" onClick={() => setWhole(true)}>
          Show the other {(text.length - SHOWN_AT_FIRST).toLocaleString('en')} characters
        </button>
      )}
    </>
  );
}
