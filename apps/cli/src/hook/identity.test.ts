import { operationEntries } from '@agent-mail/protocol';
import { expect, test } from 'vitest';
import { ACTING } from './identity.ts';

test('the hook learns from every tool that writes as its caller', () => {
  const aboutAnyone = ['register_agent', 'retire_agent'];
  const writes = operationEntries.filter(
    ([name, { effect, actor, tool }]) => effect === 'write' && actor && tool !== 'none' && !aboutAnyone.includes(name),
  );
  expect(ACTING).toEqual(expect.arrayContaining(writes.map(([name]) => name)));
});
