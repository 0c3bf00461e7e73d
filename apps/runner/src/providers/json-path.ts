// Providers change their output between versions, so a field that is missing or of another type reads as absent.

export function valueAt(json: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], json);
}

export function textAt(json: unknown, path: string): string | undefined {
  const value = valueAt(json, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function listAt(json: unknown, path: string): unknown[] {
  const value = valueAt(json, path);
  return Array.isArray(value) ? value : [];
}

/** A tool call in one line. */
export function describeCall(name: string | undefined, input: unknown): string {
  return [name ?? 'tool', typeof input === 'string' ? input : JSON.stringify(input)].filter(Boolean).join(' ');
}
