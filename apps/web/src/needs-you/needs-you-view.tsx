import type { Attention } from '@agent-mail/protocol';
import { AlertsSetting } from '../alerts/setting.tsx';
import { useStatus } from '../data/queries.ts';
import { CallCommand, Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { AttentionCard } from './attention-card.tsx';
import { HumanMail } from './human-mail.tsx';
import { QuestionCard } from './question-card.tsx';
import { asksHuman, useQuestions } from './questions.ts';

const idOf = ({ kind, agent_name, question_id, message_id, task_id, request_id, branches }: Attention) =>
  `${kind} ${agent_name} ${question_id ?? message_id ?? task_id ?? request_id ?? JSON.stringify(branches)}`;

function AttentionList({ attention, someAgent = 'BlueLake' }: { attention: Attention[]; someAgent?: string }) {
  const { questions, isSettling, clearClosed } = useQuestions(attention);
  const others = attention.filter((item) => !asksHuman(item));
  const closed = questions.filter(({ isClosed }) => isClosed).reverse();
  return (
    <section aria-labelledby="attention">
      <header className="section-header">
        <h2 id="attention">Holding the team up</h2>
        {closed.length > 0 && (
          <button type="button" className="as-link" onClick={clearClosed}>
            Clear closed questions
          </button>
        )}
      </header>
      {questions.map((question) => (
        <QuestionCard key={question.key} list="waiting" question={question} isSettling={isSettling} />
      ))}
      {others.map((item) => (
        <AttentionCard key={idOf(item)} item={item} />
      ))}
      {closed.map((question) => (
        <QuestionCard key={question.key} list="closed" question={question} />
      ))}
      {questions.length + others.length === 0 && (
        <div className="card">
          <Empty title="Nothing is waiting">
            <p>
              Questions, blocked, silent or failed agents, failed tasks, deadlocks and merge conflicts show here. An
              agent asks you like this:
            </p>
            <CallCommand
              tool="ask_question"
              input={{ sender_name: someAgent, question: 'Ship it?', options: ['Yes', 'No'] }}
            />
          </Empty>
        </div>
      )}
    </section>
  );
}

export function NeedsYouView() {
  const status = useStatus();
  return (
    <div className="page">
      <header className="page-header">
        <h1>Needs you</h1>
        <AlertsSetting />
      </header>
      <div className="two-columns">
        {status.data ? (
          <AttentionList attention={status.data.attention} someAgent={status.data.agents[0]?.name} />
        ) : (
          <Pending query={status} />
        )}
        <HumanMail />
      </div>
    </div>
  );
}
