import { Importance } from '@agent-mail/protocol';
import * as z from 'zod';
import { newKey } from '../data/action.ts';
import { useProject } from '../data/project.ts';
import { savedText } from '../state/saved-text.ts';
import { type Store, useStore } from '../state/store.ts';
import { offerUndo } from '../ui/toasts.tsx';

// Field by field, so that a draft saved by another version keeps all that still makes sense.
const Draft = z.object({
  to: z.array(z.string()).catch([]),
  subject: z.string().catch(''),
  thread_id: z.string().catch(''),
  body_md: z.string().catch(''),
  importance: Importance.catch('normal'),
  ack_required: z.boolean().catch(false),
  /** The asker, while the text is the answer to the question `reply_to`. */
  answers: z.string().optional().catch(undefined),
  reply_to: z.int().optional().catch(undefined),
  /** Whether the person has changed the recipients that it began with. */
  is_readdressed: z.boolean().catch(false),
  /** The idempotency key, new at each edit. */
  key: z.string().optional().catch(undefined),
});
export type Draft = z.infer<typeof Draft>;

function parseDraft(saved: string, blank: Partial<Draft>): Draft {
  try {
    return Draft.parse(JSON.parse(saved));
  } catch {
    return Draft.parse(blank);
  }
}

export const savedDraft = (project_key: string, place: string) => savedText(`draft:${project_key}:${place}`);

/** An undo replaces too, so it cannot lose what was typed since. */
function replaceWithUndo(store: Store<string>, next: string): void {
  const before = store.get();
  store.set(next);
  const { body_md, subject } = parseDraft(before, {});
  if (body_md || subject)
    offerUndo(next ? 'Draft replaced.' : 'Draft discarded.', () => replaceWithUndo(store, before));
}

/**
 * What the person has typed at one place. It starts as `blank`, is saved at each key press, and is kept until it is
 * sent or discarded.
 */
export function useDraft(place: string, blank: Partial<Draft> = {}) {
  const store = savedDraft(useProject().project_key, place);
  const saved = useStore(store);
  return {
    draft: parseDraft(saved, blank),
    edit: (changes: Partial<Draft>) =>
      store.set(JSON.stringify({ ...parseDraft(store.get(), blank), ...changes, key: newKey() })),
    discard: () => store.set(''),
    discardWithUndo: () => replaceWithUndo(store, ''),
    /** Keeps it if the person typed on while it was being sent. */
    discardSent: () => store.get() === saved && store.set(''),
  };
}

export type DraftEditor = ReturnType<typeof useDraft>;
