import { type DestinationStream, type Logger, pino } from 'pino';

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

async function readableLines(): Promise<(line: string) => string> {
  const { prettyFactory } = await import('pino-pretty');
  return prettyFactory({ singleLine: true, ignore: 'pid,hostname', translateTime: 'SYS:HH:MM:ss' });
}

/** Not pino's own destination, which ends the process on a full disk, and at exit retries a closed pipe for ever. */
async function standardError(): Promise<DestinationStream> {
  const { stderr } = process;
  const format = stderr.isTTY ? await readableLines() : (line: string) => line;
  return {
    write(line) {
      if (stderr.writableLength < BACKLOG_BYTES) stderr.write(format(line));
    },
  };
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
