import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { JsonDocument } from './json-document.ts';

const gap = fc.constantFrom('', ' ', '\n  ', '\r\n\t', ' /* a, } */ ', ' // b, ]\n');
const member = (key) =>
  fc
    .tuple(gap, fc.constantFrom('1', '"//,"', '[ 1 ]', '{"k": null}'), gap)
    .map(([a, value, b]) => `${a}"${key}":${value}${b}`);
const objects = fc
  .tuple(member('a'), member('b'), fc.integer({ min: 1, max: 2 }), fc.constantFrom('', ','), gap)
  .map(([a, b, count, comma, end]) => `{${[a, b].slice(0, count).join(',')}${comma}${end}}`);

const read = (text) => parse(text, [], { allowTrailingComma: true });
const comments = (text) => text.match(/\/\* a, \} \*\/|\/\/ b, \]/g);
const seeded = { seed: 6, numRuns: 500 };

test('adding a value and removing it again gives back the same text, whatever its layout', () => {
  fc.assert(
    fc.property(objects, (text) => {
      const document = new JsonDocument(text);
      document.set(['hooks', 'Stop', 0], { command: 'x' });
      expect(read(document.text)).toEqual({ ...read(text), hooks: { Stop: [{ command: 'x' }] } });
      document.remove(['hooks', 'Stop', 0]);
      expect(document.text).toBe(text);
    }),
    seeded,
  );
});

test('removing any member keeps the others and every comment', () => {
  fc.assert(
    fc.property(objects, fc.constantFrom('a', 'b'), (text, key) => {
      const document = new JsonDocument(text);
      document.remove([key]);
      const { [key]: _removed, ...rest } = read(text);
      expect([document.get([]), comments(document.text)]).toEqual([rest, comments(text)]);
    }),
    seeded,
  );
});

test('of two equal keys the last is edited, as hosts read that one', () => {
  const document = new JsonDocument('{"mcp":{"a":1},"mcp":{"b":2}}');
  document.set(['mcp', 'c'], 3);
  expect(JSON.parse(document.text)).toEqual({ mcp: { b: 2, c: 3 } });
});
