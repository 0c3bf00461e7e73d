export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function jsonLength(value: unknown): number {
  return JSON.stringify(value).length;
}

/** Free-form JSON, in which a field's name says nothing about what it is. */
export const OPAQUE_FIELDS = new Set(['evidence', 'data']);

export function without(record: JsonObject, ...fields: string[]): JsonObject {
  return Object.fromEntries(Object.entries(record).filter(([field]) => !fields.includes(field)));
}
