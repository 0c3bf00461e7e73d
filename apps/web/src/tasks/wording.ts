import type { Task } from '@agent-mail/protocol';

export const PRIORITIES = ['0, first', '1, high', '2, normal', '3, low', '4, last'];
export const USUAL_PRIORITY = 2;

export const nameOf = ({ id, key }: Task) => (key ? `#${id} ${key}` : `#${id}`);
