export interface ResourceAddress {
  /** The word after `resource://`. */
  kind: string;
  /** What follows it: a project, an agent or a thread. */
  subject: string;
  query: URLSearchParams;
}

// Not `new URL`, which would rewrite the dots and backslashes of a raw path.
const RESOURCE_URI = /^resource:\/\/([^/?]+)\/?([^?]*)\??(.*)$/s;

export function parseResourceUri(uri: string): ResourceAddress | undefined {
  const [, kind, subject = '', query = ''] = RESOURCE_URI.exec(uri) ?? [];
  if (!kind) return undefined;
  // In a path that was not encoded, "+" is itself and not a space.
  const encodedQuery = query.replace(/=\/[^&]*/g, (rawPath) => rawPath.replaceAll('+', '%2B'));
  return { kind, subject: decodeIfEncoded(subject), query: new URLSearchParams(encodedQuery) };
}

function decodeIfEncoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
