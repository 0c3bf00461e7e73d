/** The server that the person has set up. Only the holder of the control lock changes this. */
import { existsSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { CommandError } from '../exit-codes.ts';
import { ServeSettings } from '../operator/settings.ts';
import { pathOf, readLoosely } from './files.ts';

export const MOST_FAILED_RESTARTS = 3;

const ServerRecord = z.object({
  /** The words that start the installation that ran `up`. */
  command: z.tuple([z.string(), z.string()]),
  settings: ServeSettings,
  /** Those that the connections to Postgres and to the receiver of notifications depend on. */
  variables: z.record(z.string(), z.string()),
  url: z.string(),
  /** Of the data, with no password. */
  location: z.string(),
  /** Where `up` ran; see `network.ts`. */
  network: z.string().optional(),
  /** False after `down`. */
  isWanted: z.boolean(),
  lastRestartMs: z.number(),
  failedRestarts: z.number(),
});
export type ServerRecord = z.infer<typeof ServerRecord>;

/** All that a start needs. */
export type Recipe = Pick<ServerRecord, 'command' | 'settings' | 'variables'>;

/** A damaged record is refused, since the defaults may name another database. */
export function readRecord(): ServerRecord | undefined {
  if (!existsSync(pathOf('record'))) return undefined;
  const { data } = ServerRecord.safeParse(readLoosely('record'));
  if (data) return data;
  throw new CommandError(`${pathOf('record')} cannot be read. Delete it, and run "agent-mail up" with all its flags.`);
}

const write = (record: object) =>
  writeFileAtomic.sync(pathOf('record'), `${JSON.stringify(record, null, 2)}\n`, { mode: 0o600 });

export const writeRecord: (record: ServerRecord) => void = write;

/** Takes a damaged record too, which must not keep the server from being stopped. */
export function markUnwanted(): void {
  const record = readLoosely('record');
  if (record.isWanted) write({ ...record, isWanted: false });
}
