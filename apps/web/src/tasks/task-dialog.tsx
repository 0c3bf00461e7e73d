import { HUMAN, LIMITS, type Task } from '@agent-mail/protocol';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { savedDraft } from '../compose/draft.ts';
import { TextBox } from '../compose/text-box.tsx';
import { type Action, useAction } from '../data/action.ts';
import { useProject } from '../data/project.ts';
import { useStore } from '../state/store.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Changes, conditionOf } from './changes.tsx';
import { useTask } from './queries.ts';

interface Props {
  /** As the person saw it when they opened the dialog. */
  task: Task;
  title: string;
  verb: string;
  look?: 'primary';
  /** Without it the dialog takes no note. */
  noteLabel?: string;
  needsNote?: boolean;
  /** Draws what will happen to the task, as it is now. */
  children(task: Task): ReactNode;
  act(
    run: Action['run'],
    input: { agent_name: string; task_id: number; if_updated_ts: string; note?: string },
  ): Promise<object | undefined>;
  done: string;
}

/** A decision about a task. Its note is saved as it is typed, and kept until the decision has gone through. */
export function TaskDialog({ task: opened, noteLabel, needsNote = false, children, act, ...frame }: Props) {
  const [seen, setSeen] = useState(opened);
  const cached = useTask(opened.id).data?.task;
  const task = cached && cached.updated_ts >= seen.updated_ts ? cached : seen;
  const savedNote = savedDraft(useProject().project_key, `task:${task.id}:${frame.verb}`);
  const typed = useStore(savedNote);
  const note = typed.trim() || undefined;
  const { run, busy, error } = useAction();
  const noteBox = useRef<HTMLTextAreaElement>(null);
  useEffect(() => noteBox.current?.focus(), []);

  async function decide() {
    const result = await act(run, {
      agent_name: HUMAN,
      task_id: task.id,
      if_updated_ts: conditionOf(seen, task),
      note,
    });
    if (result) savedNote.set('');
    return result;
  }

  return (
    <Dialog {...frame} disabled={busy || (needsNote && !note)} act={decide}>
      <strong className="clamped" dir="auto">
        {task.subject}
      </strong>
      {children(task)}
      {noteLabel && (
        <label className="field">
          {noteLabel}
          <TextBox
            ref={noteBox}
            className="task-note"
            value={typed}
            maxLength={LIMITS.noteCharacters}
            onText={savedNote.set}
          />
        </label>
      )}
      <Changes seen={seen} task={task} onSeen={setSeen} error={error} />
    </Dialog>
  );
}
