import { createInterface } from 'node:readline';
import { CommandError } from '../../exit-codes.ts';
import { safeLine } from '../../output/safe-text.ts';

/** Resolves once a person has typed `word`. A script has nobody to ask, so it must pass --yes. */
export async function confirm(consequence: string, word = 'yes'): Promise<void> {
  if (!process.stdin.isTTY) throw new CommandError(`${consequence} Nothing was changed; add --yes to go ahead.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve(''));
    process.stderr.write(`${safeLine(consequence)}\n`);
    terminal.question(`Type "${safeLine(word)}" to go ahead: `, resolve);
  });
  terminal.close();
  if (answer.trim().toLowerCase() !== word) throw new CommandError('That was not confirmed, so nothing was changed.');
}
