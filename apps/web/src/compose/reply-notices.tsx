import { subjectFrom } from '@agent-mail/protocol';
import { useStatus } from '../data/queries.ts';
import { asksHuman } from '../needs-you/questions.ts';
import { isOpenToHuman } from '../threads/own-mail.ts';
import { someOf } from '../ui/wording.ts';
import type { Reply } from './reply.ts';

/** This also scrolls a long form back to the notice. */
const takeFocus = (element: HTMLElement | null) => element?.focus();

/** Asks before a draft is turned to another message. */
export function RivalNotice({ reply: { editor, rival, aimAt, keepDraft } }: { reply: Reply }) {
  const { answers, to } = editor.draft;
  if (!rival) return null;
  const recipients = answers ?? someOf(to, 3);
  return (
    <div className="caution" role="alert">
      <p>You have a draft here{recipients && ` for ${recipients}`}.</p>
      <button key={rival.id} ref={takeFocus} type="button" onClick={keepDraft}>
        Keep it as it is
      </button>
      <button type="button" onClick={() => aimAt(rival)}>
        {isOpenToHuman(rival) ? `Make it the answer to ${rival.from}` : `Make it the reply to ${rival.from}`}
      </button>
    </div>
  );
}

/** Warns that a plain reply leaves an agent waiting. */
export function OpenQuestionNotices({ reply: { threadId, editor, rival } }: { reply: Reply }) {
  const questions = useStatus().data?.attention.filter(asksHuman) ?? [];
  if (editor.draft.answers || rival) return null;
  // Those who are written to are the likeliest to be meant.
  const isWrittenTo = (name: string) => Number(editor.draft.to.includes(name));
  return questions
    .filter(({ thread_id }) => thread_id === threadId)
    .sort((a, b) => isWrittenTo(b.agent_name) - isWrittenTo(a.agent_name))
    .slice(0, 2)
    .map(({ question_id, agent_name, detail }) => (
      <div key={question_id} className="caution">
        <p>
          This does not answer {agent_name}’s open question:
          <q className="one-line" dir="auto" title={detail}>
            {subjectFrom(detail)}
          </q>
        </p>
        <button type="button" onClick={() => editor.edit({ reply_to: question_id, answers: agent_name })}>
          Make this the answer
        </button>
      </div>
    ));
}
