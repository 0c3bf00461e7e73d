import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AgentMailError } from '@agent-mail/protocol';
import { reasonOf } from '../../startup-error.ts';

const CHUNK_BYTES = 256 * 1024;

function cannotSpool(cause: unknown): never {
  throw new AgentMailError(
    'unavailable',
    `The server cannot keep the file in ${tmpdir()} (${reasonOf(cause)}). Make room there, or start it with another TMPDIR.`,
    {},
    { cause },
  );
}

/** A temporary file that has no name, so that no copy of the data stays behind, however the server ends. */
export class Spool {
  size = 0;
  readonly #file: FileHandle;

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  static async open(): Promise<Spool> {
    const path = join(tmpdir(), `agent-mail-${randomUUID()}`);
    const file = await open(path, 'ax+', 0o600).catch(cannotSpool);
    await unlink(path).catch((error) => file.close().then(() => cannotSpool(error)));
    return new Spool(file);
  }

  async append(data: string | Uint8Array): Promise<void> {
    await this.#file.appendFile(data).catch(cannotSpool);
    this.size += Buffer.byteLength(data);
  }

  /** The content from its start. */
  async *chunks(): AsyncGenerator<Buffer> {
    for (let position = 0; position < this.size; ) {
      const { buffer, bytesRead } = await this.#file.read(Buffer.allocUnsafe(CHUNK_BYTES), { position });
      if (bytesRead === 0) cannotSpool(new Error('it has shrunk'));
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  close(): Promise<void> {
    return this.#file.close().catch(() => {});
  }
}
