import type { ComponentProps, KeyboardEvent } from 'react';
import { useReadOnly } from '../data/queries.ts';

function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (event.nativeEvent.isComposing) return;
  if (event.key === 'Escape') event.currentTarget.blur();
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }
}

/** A text area in which Ctrl+Enter sends, and Escape hands the keyboard back to the shortcuts. */
export function TextBox({ onText, ...rest }: ComponentProps<'textarea'> & { onText(text: string): void }) {
  return (
    <textarea
      disabled={useReadOnly()}
      dir="auto"
      onKeyDown={onKeyDown}
      onChange={(event) => onText(event.target.value)}
      {...rest}
    />
  );
}
