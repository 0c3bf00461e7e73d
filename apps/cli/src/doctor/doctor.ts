import { findCheckout } from '@agent-mail/checkout';
import { type CommonOptions, openSession } from '../commands/session.ts';
import { ONE_QUICK_TRY } from '../connection.ts';
import { EXIT } from '../exit-codes.ts';
import { print } from '../output/print.ts';
import { safeLine } from '../output/safe-text.ts';
import { isLocalDirectory } from '../project/location.ts';
import { checkBackground } from './background-check.ts';
import { checkGuard } from './guard-checks.ts';
import { checkWorktreeLinks } from './link-checks.ts';
import { checkNotifications } from './notify-check.ts';
import { checkServer } from './server-checks.ts';
import { checkWiring } from './wiring-checks.ts';

export async function runDoctor(options: CommonOptions & { notify?: boolean }): Promise<void> {
  const session = await openSession(options, ONE_QUICK_TRY);
  const directory = options.project && isLocalDirectory(session.project_key) ? session.project_key : process.cwd();
  const checkout = await findCheckout(directory);
  const checks = [
    ...(await checkServer(session)),
    ...checkBackground(session.address.url),
    ...(await checkNotifications(session, options.notify)),
    ...(await checkWorktreeLinks(directory, checkout)),
    ...(await checkWiring(checkout)),
    ...(await checkGuard(checkout)),
  ];
  const failed = checks.find(({ status }) => status === 'failed');
  if (failed) process.exitCode = failed.check === 'server' ? EXIT.away : EXIT.failed;

  session.show({ ok: !failed, checks }, () => {
    for (const { status, check, detail, fix } of checks) {
      print(`${status.padEnd(9)}${check.padEnd(10)}${safeLine(detail)}`);
      if (fix) print(`${' '.repeat(19)}Fix: ${fix}`);
    }
  });
}
