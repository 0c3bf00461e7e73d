import type { Receipt } from '@agent-mail/protocol';
import { useState } from 'react';
import type { Tone } from '../ui/badge.tsx';
import { fullTime } from '../ui/time.tsx';

const NAMES_AT_FIRST = 6;

/** Each recipient is listed under the first of these that it has reached. */
const STAGES: [text: string, tone: Tone, reached: (receipt: Receipt) => unknown][] = [
  ['Accepted by', 'good', ({ accepted }) => accepted],
  ['Declined by', 'bad', ({ accepted }) => accepted === false],
  ['Acknowledged by', 'good', ({ ack_ts }) => ack_ts],
  ['Read by', 'info', ({ read_ts }) => read_ts],
  ['Seen by', 'info', ({ delivered_ts }) => delivered_ts],
  ['Not yet seen by', 'plain', () => true],
];

function historyOf({ delivered_ts, read_ts, ack_ts, reason }: Receipt): string {
  const stamps = Object.entries({ Seen: delivered_ts, Read: read_ts, Acknowledged: ack_ts });
  return [...stamps.flatMap(([stage, ts]) => (ts ? `${stage} ${fullTime(ts)}` : [])), reason ?? ''].join('\n').trim();
}

export function Receipts({ receipts }: { receipts: Receipt[] }) {
  const [whole, setWhole] = useState(false);
  const groups = STAGES.map((stage) => ({
    stage,
    members: receipts.filter((receipt) => STAGES.find(([, , reached]) => reached(receipt)) === stage),
  })).filter(({ members }) => members.length > 0);

  return (
    <ul className="receipts" aria-label="Receipts">
      {groups.map(({ stage: [text, tone], members }) => {
        const named = whole || members.length <= NAMES_AT_FIRST + 1 ? members : members.slice(0, NAMES_AT_FIRST);
        return (
          <li key={text}>
            <span className={`dot tone-${tone}`} />
            {text}{' '}
            {named.map((receipt, index) => (
              <span key={receipt.agent_name} title={historyOf(receipt)}>
                {index > 0 && ', '}
                {receipt.agent_name}
              </span>
            ))}{' '}
            {named !== members && (
              <button type="button" className="as-link" onClick={() => setWhole(true)}>
                and {members.length - named.length} more
              </button>
            )}
          </li>
        );
      })}
    </ul>
  );
}
