import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { CommandError } from './exit-codes.ts';
import { explain, isSystemError } from './output/system-error.ts';
import { decodeText, lineOfFirst } from './read-stdin.ts';

export const STDIN = '-';

const nameOf = (file: string) => (file === STDIN ? 'The input' : file);

/** What is wrong with a user's file. The message follows the file's name. */
export class FileError extends Error {
  readonly line?: number;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }

  about(file: string): string {
    return `${nameOf(file)}${this.line ? `, line ${this.line}` : ''}: ${this.message}`;
  }
}

interface SizeLimit {
  mostBytes: number;
  tooLarge: string;
}

async function readBytes(file: string, { mostBytes, tooLarge }: SizeLimit): Promise<Buffer> {
  const stream: Readable = file === STDIN ? process.stdin : createReadStream(file);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > mostBytes) throw new FileError(tooLarge);
      chunks.push(chunk);
    }
  } catch (error) {
    if (!isSystemError(error)) throw error;
    if (error.code === 'ENOENT') throw new FileError('there is no such file. Check the path.');
    if (error.code === 'EISDIR') throw new FileError('it is a folder. Name a file in it.');
    throw new CommandError(explain(error));
  }
  return Buffer.concat(chunks);
}

/** A file that a user names, which must hold some text. */
export async function readTextFile(file: string, limit: SizeLimit): Promise<string> {
  const text = decodeText(await readBytes(file, limit), nameOf(file));
  if (text.trim() === '') throw new FileError('it is empty. Save or export it again.');
  if (text.includes('\0')) {
    const line = lineOfFirst('\0', text);
    throw new FileError('this has NUL bytes, so it is damaged or is not UTF-8 text. Save it again as UTF-8.', line);
  }
  return text;
}
