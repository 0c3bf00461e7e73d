import { expect, test } from 'vitest';
import { lanesOf, MOST_LINES } from './lanes.ts';

const at = (minute) => new Date(minute * 60_000).toISOString();
const held = (agent_name, path_pattern, from, until) => ({
  agent_name,
  path_pattern,
  created_ts: at(from),
  expires_ts: at(1000),
  released_ts: until ? at(until) : null,
});

test('paths taken together share a bar, and only bars that overlap in time need another line', () => {
  const rows = [
    held('Bob', 'gone', 0, 1),
    held('Ann', 'a', 2, 10),
    held('Ann', 'b', 2, 10),
    held('Ann', 'c', 5),
    held('Ann', 'd', 10, 12),
  ];

  expect(lanesOf(rows, Date.parse(at(3)))).toMatchObject([
    {
      agent: 'Ann',
      lines: 2,
      bars: [
        { paths: ['a', 'b'], line: 0, isLive: false },
        { paths: ['c'], line: 1, isLive: true },
        { paths: ['d'], line: 0, isLive: false },
      ],
    },
  ]);
});

test('an agent that holds a great deal does not fill the page', () => {
  const rows = Array.from({ length: 50 }, (_, n) => held('Ann', `file-${n}`, n));

  expect(lanesOf(rows, 0)[0].lines).toBe(MOST_LINES);
});
