import type { Lock } from '@agent-mail/protocol';
import { AgentName } from '../ui/avatar.tsx';
import { Badge } from '../ui/badge.tsx';
import { LongTable } from '../ui/long-table.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { Ago, TimeLeft } from '../ui/time.tsx';
import { confirmRevokeLock } from './confirmations.ts';

function Row({ held }: { held: Lock }) {
  const { lock, agent_name, exclusive, reason } = held;
  return (
    <tr>
      <td className="what">
        <code dir="auto">{lock}</code> {!exclusive && <Badge label={['Shared', 'plain']} />}
      </td>
      <td className="who">
        <AgentName name={agent_name} />
      </td>
      <td className="why">
        <span className="clamped" dir="auto" title={reason}>
          {reason}
        </span>
      </td>
      <td className="how-long">
        <TimeLeft ts={held.expires_ts} />
        <span className="minor">
          taken <Ago ts={held.created_ts} />
        </span>
      </td>
      <td className="act">
        <WriteButton aria-label={`Revoke ${lock} from ${agent_name}`} onClick={() => confirmRevokeLock(held)}>
          Revoke
        </WriteButton>
      </td>
    </tr>
  );
}

export const LockTable = ({ locks }: { locks: Lock[] }) => (
  <LongTable headings={{ what: 'Lock', who: 'Held by', why: 'Why', 'how-long': 'For how long' }} items={locks}>
    {(held) => <Row key={held.id} held={held} />}
  </LongTable>
);
