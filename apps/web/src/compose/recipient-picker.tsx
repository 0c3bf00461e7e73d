import { type KeyboardEvent, useEffect, useId, useRef, useState } from 'react';

const MOST_LISTED = 50;
const NONE = -1;

interface Props {
  names: string[];
  /** The name that these letters choose with no look at the list, if any. They are in lower case. */
  nameMeantBy(letters: string): string | undefined;
  labelOf(name: string): string;
  onPick(name: string): void;
}

/** Typing only narrows the list. A `select` would add whichever name the first letter lands on. */
export function RecipientPicker({ names, nameMeantBy, labelOf, onPick }: Props) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(NONE);
  const sought = typed.trim().toLowerCase();
  const placeIn = (name: string) => labelOf(name).toLowerCase().indexOf(sought);
  const listed = names
    .filter((name) => placeIn(name) >= 0)
    .sort((a, b) => placeIn(a) - placeIn(b))
    .slice(0, MOST_LISTED);
  const meant = sought ? nameMeantBy(sought) : undefined;
  const chosen = listed[active] ?? listed.find((name) => name === meant);
  const chosenId = chosen === undefined ? undefined : `${id}-${listed.indexOf(chosen)}`;

  // Or the message would go out without the agent whose name is half typed.
  useEffect(() => {
    input.current?.setCustomValidity(sought && 'Choose a name from the list, or clear this.');
  }, [sought]);
  useEffect(() => {
    if (chosenId) document.getElementById(chosenId)?.scrollIntoView({ block: 'nearest' });
  }, [chosenId]);

  function show(text: string, open: boolean) {
    setTyped(text);
    setOpen(open);
    setActive(NONE);
  }

  function pick(name: string) {
    onPick(name);
    show('', false);
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key } = event;
    if (event.nativeEvent.isComposing) return;
    if ((key === 'Enter' || key === 'Tab') && chosen !== undefined) pick(chosen);
    if (key === 'Escape') isOpen ? show('', false) : input.current?.blur();
    if (key !== 'ArrowDown' && key !== 'ArrowUp') return;
    event.preventDefault();
    setOpen(true);
    setActive(Math.max(0, Math.min(active + (key === 'ArrowDown' ? 1 : -1), listed.length - 1)));
  }

  return (
    <div className="picker">
      <input
        ref={input}
        role="combobox"
        aria-label="Add a recipient"
        aria-autocomplete="list"
        aria-expanded={isOpen}
        aria-controls={id}
        aria-activedescendant={isOpen ? chosenId : undefined}
        placeholder="Add…"
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        value={typed}
        onChange={(event) => show(event.target.value, true)}
        onClick={() => setOpen(true)}
        onBlur={() => show(typed, false)}
        onKeyDown={onKeyDown}
      />
      {/* A press in the list must not take the focus from the field, which would close it. */}
      <div
        id={id}
        role="listbox"
        aria-label="Agents"
        tabIndex={-1}
        hidden={!isOpen}
        onMouseDown={(event) => event.preventDefault()}
      >
        {listed.map((name, index) => (
          <button
            key={name}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={name === chosen}
            onClick={() => pick(name)}
          >
            <span className="one-line">{labelOf(name)}</span>
          </button>
        ))}
        {listed.length === 0 && <p className="minor">No such agent</p>}
      </div>
    </div>
  );
}
