import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRoute, pathTo } from './routes.ts';

const parse = (path) => parseRoute(`http://127.0.0.1${path}`);

test('any thread id and any search survive the address bar', () => {
  const text = fc.oneof(fc.string({ unit: 'binary', minLength: 1 }), fc.stringMatching(/^[%2eF./?#+ \\]+$/));
  const property = fc.property(text, text, (id, q) => {
    fc.pre(id !== '.' && id !== '..');
    const { slug, view, item, query } = parse(pathTo('größe', 'threads', id, { q }));
    expect([slug, view, item, query.get('q')]).toEqual(['größe', 'threads', id, q]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('an address that was typed by hand is understood', () => {
  expect(parse('/p/shop/')).toMatchObject({ slug: 'shop', view: 'threads', item: undefined });
  expect(parse('/p/shop/threads/feat/login')).toMatchObject({ item: 'feat/login' });
  expect(parse('/p/shop/nonsense')).toMatchObject({ view: undefined });
});
