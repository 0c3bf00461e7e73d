import { useDraft } from '../compose/draft.ts';
import { AnswerForm } from '../needs-you/answer-form.tsx';
import { isOpenToHuman } from './own-mail.ts';
import type { ThreadMessage } from './thread-window.ts';

export function QuestionPart({ message }: { message: ThreadMessage }) {
  const { id, from, options = [] } = message;
  const mayAnswer = isOpenToHuman(message);
  // A question can be withdrawn while its answer is being typed, and the words stay there to be copied.
  const isBegun = useDraft(`answer:${id}`).draft.body_md !== '';
  if (mayAnswer || isBegun) return <AnswerForm questionId={id} asker={from} options={options} isClosed={!mayAnswer} />;
  return options.length > 0 && <p className="minor">Options: {options.join(' · ')}</p>;
}
