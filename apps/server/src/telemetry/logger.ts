import { type DestinationStream, destination, type Logger, pino } from 'pino';

export interface LogSettings {
  /** pino's levels. Each request is a line at `info`. */
  level?: string;
  /** Standard error by default: readable on a terminal, and JSON lines otherwise. */
  stream?: DestinationStream;
}

/** Past this much unwritten, lines are dropped rather than the server held up by its log's reader. */
const BACKLOG_BYTES = 8 * 1024 * 1024;

/** A database error carries its statement's values and the failing row, which may be someone's mail. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, stack, cause } = error;
  return {
    type: name,
    code: 'code' in error ? error.code : undefined,
    message,
    stack,
    cause: cause && describeError(cause),
  };
}

async function standardError(): Promise<DestinationStream> {
  // Lines are written in batches, to spare each request a system call.
  const batched = { fd: 2, sync: false, minLength: 8192, periodicFlush: 200, maxLength: BACKLOG_BYTES };
  if (!process.stderr.isTTY) return destination(batched);
  const { default: pretty } = await import('pino-pretty');
  return pretty({
    destination: 2,
    sync: true,
    singleLine: true,
    ignore: 'pid,hostname',
    translateTime: 'SYS:HH:MM:ss',
  });
}

export async function createLogger({ level, stream }: LogSettings = {}): Promise<Logger> {
  return pino(
    {
      level: level ?? (process.stderr.isTTY ? 'warn' : 'info'),
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
    },
    stream ?? (await standardError()),
  );
}
