import { AgentMailError } from '@agent-mail/protocol';

/** The largest row is a task whose four texts are all escapes, at about 6 million characters. */
const LONGEST_LINE = 16 * 1024 * 1024;

export function refuseImport(why: string, facts?: Record<string, unknown>): AgentMailError {
  return new AgentMailError('invalid_input', `${why} Nothing was imported.`, facts);
}

export const faultAt = (line: number, what: string) => refuseImport(`Line ${line} ${what}`, { line });

/** Windows PowerShell saves what is redirected as UTF-16. */
function decoderFor([first, second]: Uint8Array) {
  if (first === 0x1f && second === 0x8b)
    throw refuseImport('The file is compressed. Unpack it: gunzip -c FILE | agent-mail import -.');
  if (first === 0xff && second === 0xfe) return new TextDecoder('utf-16le');
  return new TextDecoder(first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8');
}

export interface Line {
  /** From 1, as an editor counts. */
  number: number;
  text: string;
  /** False for a last line with no line end. */
  ended: boolean;
}

/** The lines that are not blank, whatever their ends and byte order mark. Bad bytes are left to the checksums. */
export async function* readLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Line> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  let number = 1;
  let unfinished = '';
  let afterReturn = false;
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    const decoded = decoder.decode(chunk, { stream: true });
    const pieces = decoded.slice(afterReturn && decoded.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
    afterReturn = decoded.endsWith('\r');
    const rest = pieces.pop();
    for (const piece of pieces) {
      const text = (unfinished + piece).trim();
      unfinished = '';
      if (text) yield { number, text, ended: true };
      number += 1;
    }
    unfinished += rest;
    if (unfinished.length > LONGEST_LINE)
      throw faultAt(number, 'is longer than any line of an export. Check the file.');
  }
  const text = (unfinished + (decoder?.decode() ?? '')).trim();
  if (text) yield { number, text, ended: false };
}
