import { HUMAN } from '@agent-mail/protocol';
import { useDraft } from '../compose/draft.ts';
import { AnswerForm } from '../needs-you/answer-form.tsx';
import type { ThreadMessage } from './thread-window.ts';

export function QuestionPart({ message: { id, from, to, question, options = [] } }: { message: ThreadMessage }) {
  const mayAnswer = question?.status === 'open' && to.includes(HUMAN);
  // A question can be withdrawn while its answer is being typed, and the words stay there to be copied.
  const isBegun = useDraft(`answer:${id}`).draft.body_md !== '';
  if (mayAnswer || isBegun) return <AnswerForm questionId={id} asker={from} options={options} isClosed={!mayAnswer} />;
  return options.length > 0 && <p className="minor">Options: {options.join(' · ')}</p>;
}
