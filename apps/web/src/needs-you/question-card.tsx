import { useDraft } from '../compose/draft.ts';
import { useProject } from '../data/project.ts';
import { useMessage } from '../data/queries.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Link } from '../ui/link.tsx';
import { AnswerForm } from './answer-form.tsx';
import { CardFrame, labelOf } from './attention-card.tsx';
import { answerPlace } from './carried-answers.ts';
import { DefaultAnswer } from './default-answer.tsx';
import { useEnding } from './ending.ts';
import type { Question, ShownQuestion } from './questions.ts';

interface Props {
  question: ShownQuestion;
  isSettling?: boolean;
}

/** Whether it still has a form: it is open, or closed over words that the person has not seen to. */
export function useHasForm({ item, isClosed }: ShownQuestion): boolean {
  return useDraft(answerPlace(item.question_id)).draft.body_md !== '' || !isClosed;
}

/**
 * The attention list shortens a long question, and nobody should answer half of one. Nor does it follow one that has
 * closed, which may still be redacted.
 */
function useWording({ question_id, detail, options }: Question, isClosed: boolean) {
  const whole = useMessage(isClosed || detail.endsWith('…') ? question_id : undefined, isClosed ? 'closed' : undefined);
  return whole ?? { body_md: detail, options };
}

export function QuestionBody({ question, isSettling }: Props) {
  const { item, isClosed } = question;
  const { body_md, options = [] } = useWording(item, isClosed);
  const words = useEnding(item.question_id, isClosed)?.words;
  const hasForm = useHasForm(question);
  return (
    <>
      <Markdown text={body_md} />
      {words && (
        <blockquote className="given-answer">
          <Markdown text={words} />
        </blockquote>
      )}
      {!isClosed && <DefaultAnswer {...item} />}
      {hasForm && (
        <AnswerForm
          questionId={item.question_id}
          asker={item.agent_name}
          options={isClosed ? [] : options}
          isClosed={isClosed}
          isSettling={isSettling}
        />
      )}
    </>
  );
}

/** Needs you lists each question twice, and the card shows in the list where it now belongs. */
export function QuestionCard({ question, isSettling, list }: Props & { list: 'waiting' | 'closed' }) {
  const { path } = useProject();
  const { item, isClosed } = question;
  const ending = useEnding(item.question_id, isClosed);
  const hasForm = useHasForm(question);
  if (list !== (hasForm ? 'waiting' : 'closed')) return null;
  return (
    <CardFrame item={item} label={isClosed ? (ending?.label ?? ['Closed', 'plain']) : labelOf(item)}>
      <QuestionBody question={question} isSettling={isSettling} />
      <footer>
        <Link href={path('threads', item.thread_id, { m: item.question_id })}>Open the thread</Link>
      </footer>
    </CardFrame>
  );
}
