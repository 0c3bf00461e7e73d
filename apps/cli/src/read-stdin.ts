import { buffer } from 'node:stream/consumers';
import { CommandError } from './exit-codes.ts';

/** UTF-8, or the UTF-16 that Windows tools write. Anything else is refused, since guessing would garble it. */
export async function readStdin(): Promise<string> {
  const bytes = await buffer(process.stdin);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new CommandError('The input is not UTF-8 text. Convert it first, with iconv for instance.');
  }
}
