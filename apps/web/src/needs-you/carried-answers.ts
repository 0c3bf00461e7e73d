import { useLayoutEffect, useRef } from 'react';
import { savedDraft } from '../compose/draft.ts';
import { useProject } from '../data/project.ts';
import { useStatus } from '../data/queries.ts';
import { announce } from '../ui/toasts.tsx';

export const answerPlace = (questionId: number) => `answer:${questionId}`;

/** An agent that rewords its `hil` reason withdraws one question and asks another. A begun answer follows it. */
export function useCarriedAnswers(): void {
  const { project_key } = useProject();
  const attention = useStatus().data?.attention;
  const askedBefore = useRef(new Map<string, number>());
  // Before the page is painted, so that no key press falls between the two drafts.
  useLayoutEffect(() => {
    const asked = new Map<string, number>();
    for (const { kind, agent_name, question_id } of attention ?? []) {
      if (kind !== 'hil' || question_id === undefined) continue;
      asked.set(agent_name, question_id);
      const oldId = askedBefore.current.get(agent_name) ?? question_id;
      const words = oldId !== question_id && savedDraft(project_key, answerPlace(oldId)).get();
      if (!words) continue;
      const next = savedDraft(project_key, answerPlace(question_id));
      next.set(next.get() || words);
      announce(`${agent_name} has changed its question.`, [
        'Your words are under the new one, and have not been sent.',
      ]);
    }
    askedBefore.current = asked;
  }, [attention, project_key]);
}
