import { buffer } from 'node:stream/consumers';
import { CommandError } from './exit-codes.ts';

export const lineOfFirst = (character: string, text: string) =>
  (text.split(character, 1)[0] ?? '').split(/\r\n?|\n/).length;

/** UTF-8, or the UTF-16 that Windows tools write. Anything else is refused, since guessing would garble it. */
export function decodeText(bytes: Buffer, what: string): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line = lineOfFirst('\uFFFD', new TextDecoder(encoding).decode(bytes));
    throw new CommandError(`${what} is not UTF-8 text at line ${line}. Convert it first, with iconv for instance.`);
  }
}

export async function readStdin(): Promise<string> {
  return decodeText(await buffer(process.stdin), 'The input');
}
