import { expect, test } from 'vitest';
import { forPerson } from './for-person.ts';

test.each([
  [
    'already_answered',
    'Question 4 was already answered by my_agent: "No. Use \\"a_b\\". Then stop". Use reply_message to add to it.',
    'Question 4 was already answered by my_agent: "No. Use \\"a_b\\". Then stop". To add to it, reply in its thread without answering.',
  ],
  ['forbidden', 'Ann is retired. Call register_agent with that name to bring it back.', 'Ann is retired.'],
  ['forbidden', 'This token is not for "a.b". Use its own key (GET /v1/projects).', 'This token is not for "a.b".'],
  ['too_large', 'body_md is too long. Send less.', 'The message is too long. Send less.'],
  [undefined, 'depends_on is circular. Remove one.', 'The list of dependencies is circular. Remove one.'],
  ['unavailable', 'The server is stopping. Try again shortly.', 'The server is stopping. Try again shortly.'],
  [
    undefined,
    'Question 4 is still open: a reply does not answer it, answer_question does.',
    'Question 4 is still open: a reply does not answer it.',
  ],
])('%s: %s', (code, forAgents, wanted) => {
  expect(forPerson(forAgents, code)).toBe(wanted);
});
