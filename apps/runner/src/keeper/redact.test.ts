import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { redact, redacting } from './redact.ts';

const TOKEN = 'abab-secret-abab';

test('the token is masked wherever the chunks part, and all other bytes come through', async () => {
  const around = (middle) => Buffer.concat([Buffer.from([0xff, 0]), Buffer.from(`é ab${middle}${middle}\nabab-sec`)]);
  const input = around(TOKEN);
  for (let cut = 0; cut <= input.length; cut += 1) {
    const chunks = Readable.from([input.subarray(0, cut), input.subarray(cut)]);
    expect(await buffer(chunks.pipe(redacting(TOKEN)))).toEqual(around('[token]'));
  }
});

test('a short word that stands in for a token is left alone', () => {
  expect(redact('Write a test', 'test')).toBe('Write a test');
});
