import { LIMITS, type Task } from '@agent-mail/protocol';
import { useId } from 'react';
import { TextBox } from '../../compose/text-box.tsx';
import { AgentSelect } from '../agent-select.tsx';
import { useWorkers } from '../queries.ts';
import { threadsOf } from '../task-filters.tsx';
import { PRIORITIES } from '../wording.ts';
import { DependencyPicker } from './dependency-picker.tsx';
import type { Values } from './draft.ts';

interface Props {
  values: Values;
  edit(edits: Partial<Values>): void;
  /** The project's other tasks. */
  others: Task[];
}

function NameField({
  label,
  value,
  known = [],
  onText,
}: {
  label: string;
  value: string | null;
  known?: string[];
  onText(text: string): void;
}) {
  const listId = useId();
  return (
    <label className="field">
      {label}
      <input
        value={value ?? ''}
        list={listId}
        maxLength={LIMITS.idCharacters}
        autoCapitalize="none"
        spellCheck={false}
        onChange={(event) => onText(event.target.value)}
      />
      <datalist id={listId}>
        {[...new Set(known)].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </label>
  );
}

function WhenThingsFail({ values, edit }: Omit<Props, 'others'>) {
  return (
    <details>
      <summary>When things go wrong</summary>
      <label className="check">
        <input
          type="checkbox"
          checked={values.ready_when === 'finished'}
          onChange={(event) => edit({ ready_when: event.target.checked ? 'finished' : 'completed' })}
        />
        Start even if a dependency fails or is cancelled
      </label>
      <label className="check">
        <input type="checkbox" checked={values.pinned} onChange={(event) => edit({ pinned: event.target.checked })} />
        Keep the assignee if it goes silent
      </label>
      <label className="check">
        Most attempts
        <input
          type="number"
          value={values.max_attempts || ''}
          onChange={(event) => edit({ max_attempts: Number.parseInt(event.target.value, 10) || 0 })}
        />
      </label>
    </details>
  );
}

export function TaskFields({ values, edit, others }: Props) {
  const roles = useWorkers().flatMap(({ role }) => role ?? []);
  return (
    <>
      <label className="field">
        Subject
        <input
          required
          dir="auto"
          maxLength={LIMITS.subjectCharacters}
          value={values.subject}
          onChange={(event) => edit({ subject: event.target.value })}
        />
      </label>
      <label className="field">
        Description
        <TextBox
          className="task-note"
          placeholder="What to do, and how to tell that it is done, in Markdown"
          value={values.description}
          onText={(description) => edit({ description })}
        />
      </label>
      <div className="field-grid">
        <NameField label="Key" value={values.key} onText={(key) => edit({ key })} />
        <label className="field">
          Priority
          <select value={values.priority} onChange={(event) => edit({ priority: Number(event.target.value) })}>
            {PRIORITIES.map((text, priority) => (
              <option key={text} value={priority}>
                {text}
              </option>
            ))}
          </select>
        </label>
        <NameField
          label="Thread"
          value={values.thread_id}
          known={threadsOf(others)}
          onText={(thread_id) => edit({ thread_id })}
        />
        <AgentSelect
          duty="assignee"
          value={values.assignee ?? ''}
          onName={(name) => edit({ assignee: name || null })}
        />
        <NameField label="Role" value={values.role} known={roles} onText={(role) => edit({ role })} />
        <AgentSelect
          duty="reviewer"
          value={values.reviewer ?? ''}
          onName={(name) => edit({ reviewer: name || null })}
        />
      </div>
      <DependencyPicker ids={values.depends_on} others={others} onIds={(depends_on) => edit({ depends_on })} />
      <label className="field">
        Paths
        <TextBox
          placeholder="Reserved with the claim: one file, folder or pattern a line"
          spellCheck={false}
          autoCapitalize="none"
          value={values.paths.join('\n')}
          onText={(text) => edit({ paths: text.split('\n') })}
        />
      </label>
      <WhenThingsFail values={values} edit={edit} />
    </>
  );
}
