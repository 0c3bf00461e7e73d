import { LIMITS } from '@agent-mail/protocol';
import { DASH_HINT } from '../dashed-text.ts';
import { CommandError } from '../exit-codes.ts';
import { warn } from '../output/print.ts';
import { readStdin } from '../read-stdin.ts';
import { FileError, readTextFile, STDIN } from '../read-text-file.ts';

export interface BodyOptions {
  bodyFile?: string;
}

const SIZE = {
  // UTF-16 with Windows line ends is at most four times as large as the text that is sent.
  mostBytes: 4 * LIMITS.bodyBytes,
  tooLarge: `it is larger than ${LIMITS.bodyBytes / 1024} KiB. Send its path instead.`,
};

async function readBodyFile(file: string): Promise<string> {
  if (file === '') throw new CommandError('--body-file is empty. Name a file, or - for stdin.');
  try {
    const text = (await readTextFile(file, SIZE)).replace(/\r\n?/g, '\n');
    if (Buffer.byteLength(text) > LIMITS.bodyBytes) throw new FileError(SIZE.tooLarge);
    return text;
  } catch (error) {
    throw error instanceof FileError ? new CommandError(`${error.about(file)} Nothing was sent.`) : error;
  }
}

/** The text of a message: its words, or else a file, or else stdin. */
export async function bodyOf(words: string[], { bodyFile }: BodyOptions): Promise<string> {
  if (bodyFile !== undefined && words.length > 0)
    throw new CommandError('There is both a text and --body-file. Give one; a subject goes after --subject.');
  if (words.length > 0 && words.join() !== STDIN) return words.join(' ');
  if (bodyFile !== undefined && bodyFile !== STDIN) return readBodyFile(bodyFile);
  if (process.stdin.isTTY) warn('Type the text, and end it with Ctrl-D.');
  const text = await readStdin();
  if (text.trim() !== '') return text;
  throw new CommandError(
    `There is no text to send. Give it as an argument, with --body-file, or on stdin. ${DASH_HINT}`,
  );
}
