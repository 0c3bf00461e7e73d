import { type Attention, needsPerson } from '@agent-mail/protocol';
import { useEffect, useState } from 'react';

export type Question = Attention & { question_id: number };

export const asksHuman = (item: Attention): item is Question => item.question_id !== undefined && needsPerson(item);

export interface ShownQuestion {
  /** A reworded `hil` question keeps its key, and so its card and the cursor in it. */
  key: string;
  item: Question;
  isClosed: boolean;
}

/** Longer than a double click, or than it takes to see that something has moved. */
const SETTLING_MS = 1000;

const keyOf = ({ kind, agent_name, question_id }: Question) =>
  kind === 'hil' ? `hil ${agent_name}` : `${question_id}`;

/**
 * The questions to the person that have been open while a view showed, oldest first. When one closes, another's options
 * can slide under the pointer just as it clicks, so `isSettling` holds for a moment.
 */
export function useQuestions(attention: Attention[]) {
  const open = attention.filter(asksHuman);
  const openIds = new Set(open.map(({ question_id }) => question_id));
  const [shown, setShown] = useState({ attention, questions: open, closings: 0 });
  if (shown.attention !== attention) {
    const questions = new Map([...shown.questions, ...open].map((item) => [keyOf(item), item]));
    const closed = shown.attention.filter(asksHuman).filter(({ question_id }) => !openIds.has(question_id));
    setShown({ attention, questions: [...questions.values()], closings: shown.closings + closed.length });
  }
  const [settled, setSettled] = useState(0);
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLING_MS, shown.closings);
    return () => clearTimeout(timer);
  }, [shown.closings]);

  return {
    questions: shown.questions.map(
      (item): ShownQuestion => ({ key: keyOf(item), item, isClosed: !openIds.has(item.question_id) }),
    ),
    isSettling: settled !== shown.closings,
    clearClosed: () => setShown({ ...shown, questions: open }),
  };
}
