import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { beadCosts, listCost, statusCost } from '../support/token-costs.ts';

const server = useServer();

test('the brief tool lists and the status of ten agents stay within their targets', async () => {
  expect.soft(await listCost(server.url, 'brief', 'worker')).toBeLessThanOrEqual(3000);
  expect.soft(await listCost(server.url, 'brief', 'default')).toBeLessThanOrEqual(4800);
  expect.soft(await statusCost(server.url, 'brief')).toBeLessThanOrEqual(450);
});

test('a long track stops getting dearer', { tags: 'slow' }, async () => {
  const costs = await beadCosts(server.url, 'brief', 50);
  expect.soft(Math.max(...costs.slice(0, 10))).toBeLessThanOrEqual(1500);
  expect.soft(costs[49]).toBeLessThanOrEqual(1.5 * costs[9]);
});
