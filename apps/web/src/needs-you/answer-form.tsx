import { HUMAN } from '@agent-mail/protocol';
import { useEffect, useEffectEvent, useState } from 'react';
import { useDraft } from '../compose/draft.ts';
import { TextBox } from '../compose/text-box.tsx';
import { useAction } from '../data/action.ts';
import { Failure } from '../ui/failure.tsx';
import { WriteButton } from '../ui/read-only.tsx';
import { announce } from '../ui/toasts.tsx';
import { answerPlace } from './carried-answers.ts';
import { answersSent, useEnding } from './ending.ts';

interface Props {
  questionId: number;
  asker: string;
  options: string[];
  isClosed?: boolean;
  /** The form has just moved or changed, so a click or key press may have been meant for another question. */
  isSettling?: boolean;
}

/** Words that were being typed as their question closed stay, to be copied. */
function UnsentNote({ questionId }: { questionId: number }) {
  const { draft, discard } = useDraft(answerPlace(questionId));
  const ending = useEnding(questionId, true);
  // They did arrive, and the server's word of it is late or lost.
  const wereSent = ending?.answer?.from === HUMAN && ending.answer.body_md === draft.body_md;
  const forget = useEffectEvent(discard);
  useEffect(() => {
    if (wereSent) forget();
  }, [wereSent]);
  if (!ending || wereSent) return null;
  return (
    <p className="unsent" role="status">
      Not sent: the question closed first.{' '}
      <button type="button" className="as-link" onClick={discard}>
        Discard these words
      </button>
    </p>
  );
}

export function AnswerForm({ questionId, asker, options, isClosed = false, isSettling = false }: Props) {
  const { draft, edit, discard } = useDraft(answerPlace(questionId));
  const { run, busy, error } = useAction();
  const [last, setLast] = useState<{ questionId: number; answer: string }>();
  const given = last?.questionId === questionId ? last.answer : undefined;
  const hasWords = draft.body_md.trim() !== '';
  const isOver = isClosed || given !== undefined;
  const mayAnswer = !busy && !isOver && !isSettling;

  async function answerWith(answer: string) {
    if (!mayAnswer || !answer.trim()) return;
    answersSent.set(questionId, answer);
    if (!(await run('answer_question', { sender_name: HUMAN, question_id: questionId, answer }))) return;
    setLast({ questionId, answer });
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
            <WriteButton
              key={option}
              className={option === given ? 'option chosen' : 'option'}
              disabled={!mayAnswer || hasWords}
              onClick={() => answerWith(option)}
            >
              {option}
            </WriteButton>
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
        <WriteButton type="submit" disabled={!mayAnswer || !hasWords}>
          Answer
        </WriteButton>
      </div>
      {options.length > 0 && hasWords && !isOver && <p className="minor">Clear your words to choose an option.</p>}
      {isClosed && draft.body_md !== '' && <UnsentNote questionId={questionId} />}
      <Failure error={error} />
    </form>
  );
}
