import { savedText } from './saved-text.ts';
import { createStore } from './store.ts';

export const token = savedText('token');

/** The token that the server last answered with 401; empty when there was none to send. */
export const refusedToken = createStore<string | undefined>(undefined);
