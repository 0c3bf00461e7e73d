import { HUMAN, SYSTEM } from '@agent-mail/protocol';
import type { CSSProperties } from 'react';

/** An agent has the same colour in every view. */
export function hueOf(name: string): CSSProperties {
  let hash = 0;
  for (const character of name.toLowerCase()) hash = (hash * 531 + character.charCodeAt(0)) % 9973;
  return { '--hue': (hash * 137) % 360 } as CSSProperties;
}

function initialsOf(name: string): string {
  const words = name.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [name];
  return [words[0], words.slice(1).at(-1)].map((word) => word?.[0]?.toUpperCase() ?? '').join('');
}

export function Avatar({ name }: { name: string }) {
  const kind = name === HUMAN || name === SYSTEM ? name : 'agent';
  return (
    <span className={`avatar of-${kind}`} style={hueOf(name)} data-initials={initialsOf(name)} aria-hidden="true" />
  );
}

export function AgentName({ name }: { name: string }) {
  return (
    <span className="agent-name">
      <Avatar name={name} />
      <span className="one-line" title={name}>
        {name}
      </span>
    </span>
  );
}
