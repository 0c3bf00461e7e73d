import { expect, test } from 'vitest';
import { addMicroseconds, addSeconds, parseInstant } from './time.ts';

test.each([
  ['2026-03-01T10:20:30.123456789Z', '2026-03-01T10:20:30.123456Z'],
  ['2026-03-01 10:20:30.5', '2026-03-01T10:20:30.500000Z'],
  ['2026-03-01T01:00:00+05:30', '2026-02-28T19:30:00.000000Z'],
  ['2026-03-01 23:00-0200', '2026-03-02T01:00:00.000000Z'],
  ['2026-03-01', '2026-03-01T00:00:00.000000Z'],
  ['2026-02-30T00:00:00Z', undefined],
  ['2026-03-01T25:00:00Z', undefined],
  ['0000-01-01', undefined],
  ['9999-12-31T23:59:59-01:00', undefined],
  ['01/02/2026', undefined],
])('%s reads as %s', (text, instant) => {
  expect(parseInstant(text)).toBe(instant);
});

test('arithmetic keeps microseconds and carries both ways', () => {
  expect(addMicroseconds('2026-12-31T23:59:59.999999Z', 1)).toBe('2027-01-01T00:00:00.000000Z');
  expect(addSeconds('2026-01-01T00:00:00.000007Z', -0.5)).toBe('2025-12-31T23:59:59.500007Z');
});
