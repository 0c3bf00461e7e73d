/**
 * Commander takes every argument that starts with a dash for an option: it refuses `- item`, and answers a subject of
 * `-V2 is out` with the version. So text is first moved to where no option is looked for.
 */
import type { Command, Option } from 'commander';
import { quoted } from './output/phrases.ts';
import { warn } from './output/print.ts';

export const DASH_HINT = 'Put "--" before text that starts with a dash, and the options before that.';

/** This may be a misspelt option, which must not be sent as mail. */
const LIKE_AN_OPTION = /^--?[a-z][\w-]*(=\S*)?$/i;
/** These print something and exit with success, having sent nothing. */
const ENDS_THE_COMMAND = ['-h', '--help', '-V', '--version'];
const EXCLUDED_WORD = /^-[^-]{2}/;

function optionNamed(command: Command | null, flag: string): Option | undefined {
  if (!command) return undefined;
  return (
    command.options.find(({ short, long }) => flag === short || flag === long) ?? optionNamed(command.parent, flag)
  );
}

/** The option of `--thread=bd-7` or `-tbd-7`. */
function optionWithValue(command: Command, argument: string): Option | undefined {
  const option = optionNamed(command, argument.startsWith('--') ? argument.replace(/=.*/s, '') : argument.slice(0, 2));
  return option?.required ? option : undefined;
}

/** Of an argument that starts with a dash, and is none of the command's options. */
function isText(command: Command, argument: string): boolean {
  if (command.registeredArguments.length === 0) return false;
  return !LIKE_AN_OPTION.test(argument) || (command.name() === 'search' && EXCLUDED_WORD.test(argument));
}

/** The same arguments, with dashed values joined to their options, and dashed text behind `--`. */
export function protectDashedText(program: Command, args: string[]): string[] {
  let command = program;
  const kept: string[] = [];
  /** From the first dashed text on, so that the words stay in order. */
  const moved: string[] = [];
  let operands = 0;
  let optionInText: string | undefined;

  const lastArgument = () => command.registeredArguments.at(-1)?.name();
  const takesWords = () => lastArgument() === 'text' || lastArgument() === 'query';
  const hint = (fact: string) => warn(`${fact} ${DASH_HINT}`);

  function addOperand(operand: string): void {
    (moved.length > 0 || /^-./s.test(operand) ? moved : kept).push(operand);
    operands += 1;
    if (optionInText) hint(`${quoted(optionInText)} was read as an option, not as a word of the text.`);
    optionInText = undefined;
  }

  function addOption(option: Option, argument: string, value?: string): void {
    if (value?.startsWith('-')) kept.push(`${option.long}=${value}`);
    else kept.push(argument, ...(value === undefined ? [] : [value]));
    if (takesWords() && operands >= command.registeredArguments.length) optionInText = argument;
  }

  const rest = [...args];
  for (let argument = rest.shift(); argument !== undefined; argument = rest.shift()) {
    if (argument === '--') return [...kept, '--', ...moved, ...rest];
    const subcommand = operands === 0 && command.commands.find((one) => one.name() === argument);
    const option = optionNamed(command, argument);
    const joined = optionWithValue(command, argument);
    if (takesWords() && operands > 0 && ENDS_THE_COMMAND.includes(argument))
      hint(`${quoted(argument)} was read as an option, so nothing else was done.`);
    if (subcommand) {
      command = subcommand;
      kept.push(argument);
    } else if (option) {
      // Commander reports the missing value, which `--` must not become.
      if (option.required && rest.length === 0) return [...kept, argument];
      addOption(option, argument, option.required ? rest.shift() : undefined);
    } else if (joined) {
      addOption(joined, argument);
      if (takesWords() && /^-\p{L}[^\d/.]/u.test(argument))
        hint(`${quoted(argument)} was read as ${joined.long} ${quoted(argument.slice(2))}.`);
    } else if (!/^-./s.test(argument) || isText(command, argument)) {
      addOperand(argument);
    } else {
      if (lastArgument()) command.showHelpAfterError(`${DASH_HINT} Add --help to see the usage.`);
      // Commander would read `-Very` as `-V`, and exit with success.
      if (argument.startsWith('-V')) command.error(`error: unknown option '${argument}'`);
      kept.push(argument);
    }
  }
  return moved.length > 0 ? [...kept, '--', ...moved] : kept;
}
