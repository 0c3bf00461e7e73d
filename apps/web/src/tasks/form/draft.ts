import { Task } from '@agent-mail/protocol';
import * as z from 'zod';
import { savedDraft } from '../../compose/draft.ts';
import { newKey } from '../../data/action.ts';
import { useProject } from '../../data/project.ts';
import { useStore } from '../../state/store.ts';
import { USUAL_PRIORITY } from '../wording.ts';

const Values = Task.pick({
  subject: true,
  description: true,
  key: true,
  priority: true,
  thread_id: true,
  assignee: true,
  pinned: true,
  role: true,
  reviewer: true,
  depends_on: true,
  ready_when: true,
  paths: true,
  max_attempts: true,
});
export type Values = z.infer<typeof Values>;

export const BLANK: Values = {
  subject: '',
  description: '',
  key: null,
  priority: USUAL_PRIORITY,
  thread_id: null,
  assignee: null,
  pinned: false,
  role: null,
  reviewer: null,
  depends_on: [],
  ready_when: 'completed',
  paths: [],
  max_attempts: 3,
};

const Draft = z.object({
  /** Only what the person has touched, so that another's change to any other field stands. */
  edits: Values.partial().catch({}),
  /** The task as it was when they began. */
  seen: Task.optional().catch(undefined),
  /** New at each edit. */
  idempotencyKey: z.string().optional().catch(undefined),
});
type Draft = z.infer<typeof Draft>;

function parseDraft(saved: string): Draft {
  try {
    return Draft.parse(JSON.parse(saved));
  } catch {
    return { edits: {} };
  }
}

/** What is typed into a task's form. It is saved at each key press, and kept until it is sent or discarded. */
export function useTaskDraft(taskId: number | undefined) {
  const store = savedDraft(useProject().project_key, `task:${taskId ?? 'new'}`);
  return {
    ...parseDraft(useStore(store)),
    save: (draft: Draft) => store.set(JSON.stringify({ ...draft, idempotencyKey: newKey() })),
    discard: () => store.set(''),
  };
}

/** The edits as a call takes them, without stray blanks and empty lines. */
export function tidied(edits: Partial<Values>): Partial<Values> {
  const names = (['key', 'thread_id', 'role'] as const).filter((field) => field in edits);
  return {
    ...edits,
    ...Object.fromEntries(names.map((field) => [field, edits[field]?.trim() || null])),
    paths: edits.paths?.map((path) => path.trim()).filter(Boolean),
  };
}
