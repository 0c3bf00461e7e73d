import { safeJson, safeLine, safeText } from './safe-text.ts';

export function print(text: string): void {
  process.stdout.write(`${safeText(text)}\n`);
}

/** Indented for a person, on one line for a pipe. */
export function printJson(value: unknown): void {
  print(safeJson(value, process.stdout.isTTY ? 2 : undefined));
}

/** A remark beside the result, on stderr. */
export function warn(text: string): void {
  process.stderr.write(`agent-mail: ${safeLine(text)}\n`);
}

/** Whether all that was printed so far has been taken by its reader. */
export function printed(): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write('', (error) => resolve(!error)));
}
