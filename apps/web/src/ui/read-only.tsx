import type { ComponentProps } from 'react';
import { useReadOnly } from '../data/queries.ts';
import { Link } from './link.tsx';

const HOW_TO_ACT = 'To answer, write or steer, sign in with a token of the scope human.';

/** Every button that changes something on the server, or starts to, is one of these. */
export function WriteButton({ disabled, title, ...props }: ComponentProps<'button'>) {
  const isReadOnly = useReadOnly();
  return <button type="button" {...props} disabled={disabled || isReadOnly} title={isReadOnly ? HOW_TO_ACT : title} />;
}

/** A link to a form, which is left out where the form could not be used. */
export function WriteLink(props: ComponentProps<typeof Link>) {
  return !useReadOnly() && <Link {...props} />;
}

export function ReadOnlyNotice() {
  if (!useReadOnly()) return null;
  return (
    <p className="read-only" role="note">
      <strong>Read-only.</strong> {HOW_TO_ACT}
    </p>
  );
}
