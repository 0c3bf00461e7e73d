import { HUMAN } from '@agent-mail/protocol';
import { useState } from 'react';
import { useDraft } from '../compose/draft.ts';
import { TextBox } from '../compose/text-box.tsx';
import { useAction } from '../data/action.ts';
import { Failure } from '../ui/failure.tsx';
import { announce } from '../ui/toasts.tsx';

interface Props {
  questionId: number;
  asker: string;
  options: string[];
  isClosed?: boolean;
}

export function AnswerForm({ questionId, asker, options, isClosed = false }: Props) {
  const { draft, edit, discard } = useDraft(`answer:${questionId}`);
  const { run, busy, error } = useAction();
  const [given, setGiven] = useState<string>();
  const hasWords = draft.body_md.trim() !== '';
  const isOver = isClosed || given !== undefined;

  async function answerWith(answer: string) {
    if (isOver || !answer.trim()) return;
    if (!(await run('answer_question', { sender_name: HUMAN, question_id: questionId, answer }))) return;
    setGiven(answer);
    discard();
    announce(`Answered ${asker}.`);
  }

  return (
    <form
      className="answer-form"
      aria-label={`Answer to ${asker}`}
      onSubmit={(event) => {
        event.preventDefault();
        void answerWith(draft.body_md);
      }}
    >
      {options.length > 0 && (
        <div className="buttons">
          {[...new Set(options)].map((option) => (
            <button
              key={option}
              type="button"
              className={option === given ? 'option chosen' : 'option'}
              disabled={busy || isOver || hasWords}
              onClick={() => answerWith(option)}
            >
              {option}
            </button>
          ))}
        </div>
      )}
      <div className="in-words">
        <TextBox
          rows={1}
          aria-label="Your answer"
          placeholder={options.length > 0 ? 'Or in your own words' : 'Your answer'}
          readOnly={isOver}
          value={given !== undefined && !options.includes(given) ? given : draft.body_md}
          onText={(body_md) => edit({ body_md })}
        />
        <button type="submit" disabled={busy || isOver || !hasWords}>
          Answer
        </button>
      </div>
      {options.length > 0 && hasWords && !isOver && <p className="minor">Clear your words to choose an option.</p>}
      <Failure error={error} />
    </form>
  );
}
