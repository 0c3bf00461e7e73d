import { Argument, type Command, Option } from 'commander';
import { wholeNumber } from '../options.ts';

export function addTokenCommands(program: Command): void {
  const load = () => import('./tokens.ts');
  const token = program.command('token').description('manage tokens; AGENT_MAIL_TOKEN must be an admin token');

  token
    .command('create')
    .description('make a token and print it, this once')
    .addOption(
      new Option('--scope <scope>', 'what it may do')
        .choices(['admin', 'human', 'project', 'agent', 'read'])
        .makeOptionMandatory(),
    )
    .option(
      '--project <key>',
      'its project, for every scope but admin (default: AGENT_MAIL_PROJECT, or the working directory)',
    )
    .option('--agent <name>', 'its agent, for the scope agent')
    .option('--json', 'print JSON')
    .action(async (options) => (await load()).createToken(options));

  token
    .command('list')
    .description('list the tokens that work')
    .option('--json', 'print JSON')
    .action(async (options) => (await load()).listTokens(options));

  token
    .command('revoke')
    .description('revoke a token, which ends its streams and waits')
    .addArgument(new Argument('<id>', 'as "token list" shows it').argParser(wholeNumber(1, Number.MAX_SAFE_INTEGER)))
    .action(async (id) => (await load()).revokeToken(id));
}
