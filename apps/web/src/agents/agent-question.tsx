import { useEnding } from '../needs-you/ending.ts';
import { QuestionBody, useHasForm } from '../needs-you/question-card.tsx';
import type { ShownQuestion } from '../needs-you/questions.ts';
import { Badge } from '../ui/badge.tsx';

export function AgentQuestion({ question, isSettling }: { question: ShownQuestion; isSettling: boolean }) {
  const { item, isClosed } = question;
  const ending = useEnding(item.question_id, isClosed);
  if (!useHasForm(question)) return null;
  return (
    <section className="asks" aria-label={`Question ${item.question_id}`}>
      <p className="minor">
        {isClosed ? ending && <Badge label={ending.label} /> : 'Answer it here. A message leaves the question open.'}
      </p>
      <QuestionBody question={question} isSettling={isSettling} />
    </section>
  );
}
