import { useEffect, useRef, useState } from 'react';
import { setParameter, useRoute } from '../state/navigation.ts';
import { Icon } from './icon.tsx';

const SETTLE_MS = 200;
const ID = 'search';

/** Whether the view has a search box. */
export function focusSearch(): boolean {
  const box = document.getElementById(ID);
  box?.focus();
  if (box instanceof HTMLInputElement) box.select();
  return box !== null && document.activeElement === box;
}

/** Keeps what is typed in a parameter of the address, once the typing has settled. */
export function SearchBox({ parameter, label, hint }: { parameter: string; label: string; hint: string }) {
  const applied = useRoute().query.get(parameter) ?? '';
  const [typed, setTyped] = useState<string>();
  const input = useRef<HTMLInputElement>(null);

  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      setParameter(parameter, typed);
      setTyped(undefined);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [typed, parameter]);

  return (
    <search className="search-box">
      <Icon name="search" />
      <input
        ref={input}
        id={ID}
        type="search"
        aria-label={label}
        placeholder={hint}
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        maxLength={1000}
        value={typed ?? applied}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={({ key, nativeEvent }) => {
          // Hands the keyboard back to j and k.
          if ((key === 'Enter' || key === 'Escape') && !nativeEvent.isComposing) input.current?.blur();
        }}
      />
      <span aria-hidden="true" className="key-hint">
        <kbd>/</kbd>
      </span>
    </search>
  );
}
