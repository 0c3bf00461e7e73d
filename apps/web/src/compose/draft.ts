import { Importance } from '@agent-mail/protocol';
import * as z from 'zod';
import { newKey } from '../data/action.ts';
import { useProject } from '../data/project.ts';
import { savedText } from '../state/saved-text.ts';
import { useStore } from '../state/store.ts';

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
  /** The idempotency key, new at each edit. */
  key: z.string().optional().catch(undefined),
});
export type Draft = z.infer<typeof Draft>;

function parseDraft(saved: string): Draft {
  try {
    return Draft.parse(JSON.parse(saved));
  } catch {
    return Draft.parse({});
  }
}

/** What the person has typed at one place. It is saved at each key press, and kept until it is sent or discarded. */
export function useDraft(place: string) {
  const store = savedText(`draft:${useProject().project_key}:${place}`);
  const saved = useStore(store);
  return {
    draft: parseDraft(saved),
    edit: (changes: Partial<Draft>) =>
      store.set(JSON.stringify({ ...parseDraft(store.get()), ...changes, key: newKey() })),
    discard: () => store.set(''),
    /** Keeps it if the person typed on while it was being sent. */
    discardSent: () => store.get() === saved && store.set(''),
  };
}

export type DraftEditor = ReturnType<typeof useDraft>;
