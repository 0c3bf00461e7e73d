import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { EXPORT_MEDIA_TYPE, IMPORT_PATH, type ImportResult } from '@agent-mail/protocol';
import { addressFor } from '../../commands/session.ts';
import { CommandError } from '../../exit-codes.ts';
import { print, printJson } from '../../output/print.ts';
import { requestJson } from './long-request.ts';
import { bytesOf, describeRows, withProgress } from './progress.ts';

const IF_CUT_OFF = 'Either all of the file was imported or none of it; importing it again is safe, and tells which.';

export async function runImport(file: string, { json }: { json?: boolean }): Promise<void> {
  function cannotRead(error: unknown): never {
    throw new CommandError(`Cannot read ${file} (${(error as Error).message}). Nothing was imported.`);
  }
  const size = file === '-' ? undefined : (await stat(file).catch(cannotRead)).size;
  let sent = 0;
  let allSent = false;
  async function* chunks() {
    try {
      for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
        sent += chunk.length;
        yield chunk;
      }
      allSent = true;
    } catch (error) {
      cannotRead(error);
    }
  }

  const address = await addressFor(process.cwd());
  const body = { type: EXPORT_MEDIA_TYPE, content: Readable.from(chunks(), { objectMode: false }) };
  const result = await withProgress(
    () => (allSent ? 'The server is checking and storing the file' : `Sending ${bytesOf(sent, size)}`),
    () => requestJson<ImportResult>(address, { method: 'POST', path: IMPORT_PATH, body, ifCutOff: IF_CUT_OFF }),
  );
  if (json) printJson(result);
  else print(`Imported ${describeRows(result.rows)}.`);
}
