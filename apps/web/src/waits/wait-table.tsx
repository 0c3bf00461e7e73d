import type { Wait } from '@agent-mail/protocol';
import { useProject } from '../data/project.ts';
import { AgentName } from '../ui/avatar.tsx';
import { Badge } from '../ui/badge.tsx';
import { Link } from '../ui/link.tsx';
import { LongTable } from '../ui/long-table.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { Elapsed } from '../ui/time.tsx';
import { someOf } from '../ui/wording.ts';
import { confirmWithdraw } from './confirmations.ts';
import { wanted } from './wording.ts';

function Row({ wait }: { wait: Wait }) {
  const { path } = useProject();
  const { agent_name, on, in_cycle, notify, request_id, task_id } = wait;
  const what = wanted(wait);
  return (
    <tr>
      <td className="who">
        <AgentName name={agent_name} /> {in_cycle && <Badge label={['Deadlock', 'bad']} />}
      </td>
      <td className="what">
        <span className="clamped" dir="auto" title={wait.paths?.join('\n') ?? what}>
          {task_id === undefined ? what : <Link href={path('tasks', task_id)}>{what}</Link>}
        </span>
      </td>
      <td className="why">
        <span className="clamped" title={on.join(', ')}>
          on {someOf(on, 3) || 'no agent of this project'}
        </span>
      </td>
      <td className="how-long">
        <Elapsed ts={wait.since_ts} />
        {notify && <span className="minor">gets mail when free</span>}
      </td>
      <td className="act">
        {request_id !== undefined && (
          <WriteButton
            aria-label={`Withdraw the request of ${agent_name} for ${what}`}
            onClick={() => confirmWithdraw(agent_name, request_id, what)}
          >
            Withdraw
          </WriteButton>
        )}
      </td>
    </tr>
  );
}

export const WaitTable = ({ waits }: { waits: Wait[] }) => (
  <LongTable headings={{ who: 'Agent', what: 'Wants', why: 'Waits', 'how-long': 'For how long' }} items={waits}>
    {(wait) => <Row key={`${wait.kind} ${wait.request_id} ${wait.question_id ?? wait.task_id}`} wait={wait} />}
  </LongTable>
);
