/** Turns the flags and variables of `serve` and `up` into a server's settings. */
import { resolve } from 'node:path';
import { NOTIFY_FORMATS, type NotifyFormat } from '@agent-mail/protocol';
import type { Command } from 'commander';
import { z } from 'zod';
import { CommandError } from '../exit-codes.ts';
import { dataFolder } from '../user-folders.ts';

export const ServeSettings = z.object({
  port: z.number(),
  host: z.string(),
  storage: z.union([z.object({ dataDir: z.string() }), z.object({ databaseUrl: z.string() })]),
  staleSeconds: z.number(),
  auth: z.boolean(),
  adminToken: z.string().optional(),
  rateLimit: z.number(),
  logLevel: z.string().optional(),
  notify: z
    .object({ url: z.string(), format: z.enum(NOTIFY_FORMATS).optional(), secret: z.string().optional() })
    .optional(),
  publicUrl: z.string().optional(),
});
export type ServeSettings = z.infer<typeof ServeSettings>;

export interface ServeOptions extends Omit<ServeSettings, 'storage' | 'auth' | 'adminToken' | 'notify'> {
  dataDir?: string;
  databaseUrl?: string;
  auth?: boolean;
  /** False with `--no-notify`. */
  notify?: boolean;
  notifyUrl?: string;
  notifyFormat?: NotifyFormat;
  notifySecret?: string;
}

/** Read here because commander takes any value of a switch's variable, even `false`, for yes. */
function authFromEnvironment(value = process.env.AGENT_MAIL_AUTH): boolean | undefined {
  if (value === undefined) return undefined;
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(0|false|no|off)$/i.test(value)) return false;
  throw new CommandError(`AGENT_MAIL_AUTH is ${JSON.stringify(value)}. Set it to true or false.`);
}

/** A flag for one engine overrides a variable for the other. Two flags, or two variables, are refused. */
function storageOf({ dataDir, databaseUrl }: ServeOptions, command: Command): ServeSettings['storage'] | undefined {
  const [folderFrom, urlFrom] = ['dataDir', 'databaseUrl'].map((name) => command.getOptionValueSource(name));
  if (folderFrom && folderFrom === urlFrom) {
    throw new CommandError('--data-dir and --database-url name two different databases. Give one of them.');
  }
  if (dataDir === '') throw new CommandError('--data-dir is empty. Name a folder, or leave the flag out.');
  if (databaseUrl !== undefined && folderFrom !== 'cli') return { databaseUrl };
  return dataDir === undefined ? undefined : { dataDir: resolve(dataDir) };
}

function notifyOf(options: ServeOptions, command: Command, earlier?: ServeSettings['notify']): ServeSettings['notify'] {
  const url = options.notify === false ? undefined : (options.notifyUrl ?? earlier?.url);
  if (url !== undefined)
    return { url, format: options.notifyFormat ?? earlier?.format, secret: options.notifySecret ?? earlier?.secret };
  // A variable may be left over where only the address was taken out, but a flag is meant.
  if (!['notifyUrl', 'notifyFormat', 'notifySecret'].some((name) => command.getOptionValueSource(name) === 'cli'))
    return;
  throw new CommandError(
    options.notify === false
      ? '--no-notify contradicts the other --notify flags. Give one or the other.'
      : '--notify-format and --notify-secret need a receiver. Give its address with --notify-url.',
  );
}

export const namesStorage = ({ dataDir, databaseUrl }: ServeOptions) => (dataDir ?? databaseUrl) !== undefined;

/** What neither a flag nor a variable sets is taken from `earlier`, or else has its default. */
export function settingsOf(options: ServeOptions, command: Command, earlier?: ServeSettings): ServeSettings {
  const pick = <Name extends 'port' | 'host' | 'staleSeconds' | 'rateLimit'>(name: Name) =>
    (earlier && command.getOptionValueSource(name) === 'default' ? earlier : options)[name];
  return {
    port: pick('port'),
    host: pick('host'),
    storage: storageOf(options, command) ?? earlier?.storage ?? { dataDir: dataFolder() },
    staleSeconds: pick('staleSeconds'),
    auth: options.auth ?? authFromEnvironment() ?? earlier?.auth ?? false,
    adminToken: process.env.AGENT_MAIL_ADMIN_TOKEN ?? earlier?.adminToken,
    rateLimit: pick('rateLimit'),
    logLevel: options.logLevel ?? earlier?.logLevel,
    notify: notifyOf(options, command, earlier?.notify),
    publicUrl: options.publicUrl ?? earlier?.publicUrl,
  };
}
