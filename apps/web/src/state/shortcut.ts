import { useEffect, useEffectEvent } from 'react';

/** Runs `act` on a plain key press, unless the person is typing or a dialog is open. */
export function useShortcut(key: string, act: () => void): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const typing = 'input:not([type=checkbox]), textarea, select, dialog';
    if (event.target instanceof Element && event.target.closest(typing)) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
}
