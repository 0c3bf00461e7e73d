import { useDraft } from '../compose/draft.ts';
import { AnswerForm } from '../needs-you/answer-form.tsx';
import { answerPlace } from '../needs-you/carried-answers.ts';
import { DefaultAnswer } from '../needs-you/default-answer.tsx';
import { isOpenToHuman } from './own-mail.ts';
import type { ThreadMessage } from './thread-window.ts';

export function QuestionPart({ message }: { message: ThreadMessage }) {
  const { id, from, question, options = [] } = message;
  const mayAnswer = isOpenToHuman(message);
  // A question can be withdrawn while its answer is being typed, and the words stay there to be copied.
  const isBegun = useDraft(answerPlace(id)).draft.body_md !== '';
  return (
    <>
      {question?.status === 'open' && <DefaultAnswer {...question} />}
      {mayAnswer || isBegun ? (
        <AnswerForm questionId={id} asker={from} options={options} isClosed={!mayAnswer} />
      ) : (
        options.length > 0 && <p className="minor">Options: {options.join(' · ')}</p>
      )}
    </>
  );
}
