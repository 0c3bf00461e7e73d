/** The project's person, who needs no registering. */
export const HUMAN = 'human';
/** The sender of the server's own mail. */
export const SYSTEM = 'system';

export const AGENT_NAME_FORMAT = /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/;

/** The form in which two spellings of one name are equal. */
export function nameKey(name: string): string {
  const key = name.toLowerCase();
  return key === 'operator' ? HUMAN : key;
}

export function isHuman(name: string): boolean {
  return nameKey(name) === HUMAN;
}

export function isEveryone(name: string): boolean {
  return ['all', 'broadcast'].includes(nameKey(name));
}

export function isReservedName(name: string): boolean {
  return isHuman(name) || isEveryone(name) || nameKey(name) === SYSTEM;
}
