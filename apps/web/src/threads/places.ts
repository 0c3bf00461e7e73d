/** Where the person was in a thread, for each entry of the tab's history, so that Back returns there. */
import { newKey } from '../data/action.ts';

export interface Place {
  /** The message at the top of the screen. */
  id: number;
  /** How much of it was scrolled out of sight, in pixels. */
  offset: number;
}

// The history's own state holds only a key, since browsers limit how often it may be written.
const places = new Map<string, Place>();

export const rememberedPlace = (threadId: string) => places.get(`${history.state?.visit} ${threadId}`);

export function rememberPlace(threadId: string, place: Place): void {
  if (!history.state?.visit) history.replaceState({ visit: newKey() }, '');
  places.set(`${history.state.visit} ${threadId}`, place);
}
