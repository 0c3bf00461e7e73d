import type { Output } from '@agent-mail/protocol';
import type { Session } from '../commands/session.ts';
import { clientFor } from '../connection.ts';
import { isRefusal } from '../exit-codes.ts';
import { count } from '../output/phrases.ts';
import type { Finding } from './finding.ts';

type Result = Omit<Finding, 'check'>;

const TEST_AGAIN = 'Mend the receiver or the settings, and check with "agent-mail doctor --notify".';

function resultOf({ format, inbox_url, waiting, failure }: Output<'read_notifications'>): Result | undefined {
  if (format === null) return undefined;
  if (failure)
    return { status: 'failed', detail: `${count(waiting, 'notification')} not delivered. ${failure}`, fix: TEST_AGAIN };
  return { status: 'ok', detail: `posts as ${format}, with links to ${inbox_url}; --notify sends a test` };
}

async function sendTest({ address }: Session): Promise<Result> {
  // The receiver may take longer than the doctor's other calls are given.
  const { failure } = await clientFor(address, { retrySeconds: 0, timeoutSeconds: 30 }).send_test_notification();
  return failure
    ? { status: 'failed', detail: failure, fix: TEST_AGAIN }
    : { status: 'ok', detail: 'the receiver has taken a test' };
}

/** Unless a test is asked for, it says nothing where there is no receiver, or to someone who is not the operator. */
export async function checkNotifications(session: Session, isTestWanted = false): Promise<Finding[]> {
  const checking = isTestWanted ? sendTest(session) : session.client.read_notifications().then(resultOf);
  const result = await checking.catch((error): Result | undefined => {
    if (!isRefusal(error)) throw error;
    return isTestWanted ? { status: 'failed', detail: error.message } : undefined;
  });
  return result ? [{ check: 'notify', ...result }] : [];
}
