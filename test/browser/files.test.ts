import { expect } from 'vitest';
import { newQueue } from '../queue/support.ts';
import { inProject } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { button, openInbox, seriousViolations, test, textsOf } from './browser.ts';

const server = useServer();

async function expectVerdict(page, path, words, typed = path) {
  await page.getByRole('searchbox').fill(typed);
  await textsOf(page.locator('.verdict')).toEqual([`${path} ${words}`]);
}

test('the lookup names whoever would refuse a reservation of a file, a folder or a pattern', async () => {
  const team = await newQueue(server, 'Ann', 'Bob');
  await team.reserve('Ann', 'src/api/**');
  await team.reserve('Bob', 'docs/**', { exclusive: false });
  const inner = inProject(server, `${team.key}/vendor/lib`);
  await inner.register_agent({ name: 'Cy' });
  await inner.reserve('Cy', 'index.ts');
  const page = await openInbox(server, team, 'files');
  const overlaps = (how) => `cannot be reserved exclusively: it overlaps what is ${how}.`;

  for (const path of ['src/api/', 'src/**', 'src', `${team.key}/src/api/a.ts`])
    await expectVerdict(page, path, overlaps('held by Ann'));
  await expectVerdict(page, '*/api/*.ts', overlaps('held by Ann and shared by Bob'));
  await expectVerdict(page, 'docs/a.md', overlaps('shared by Bob'));

  await team.reserve('Ann', ['a.ts', 'b.ts', 'c.ts']);
  for (const [path, pasted] of Object.entries({ 'a.ts': '"a.ts"', 'b.ts': '`b.ts:42:7`', 'c.ts': 'c.ts#L4-L9' }))
    await expectVerdict(page, path, overlaps('held by Ann'), pasted);

  await expectVerdict(page, 'vendor/', overlaps('held by Cy'));
  await page.getByRole('row', { name: inner.key }).waitFor();
  expect(await page.getByRole('button', { name: 'Revoke' }).count(), 'it is not ours to revoke').toBe(0);

  await expectVerdict(page, 'api', 'is free to reserve.');
  await page.getByRole('region', { name: 'Other reservations' }).getByText('Ann').waitFor();
  expect(await seriousViolations(page)).toEqual([]);

  await page.getByRole('searchbox').fill('../elsewhere');
  await page.getByRole('alert').getByText('../elsewhere').waitFor();
  expect(await page.locator('.verdict').count()).toBe(0);
});

test('a free file that is kept for an earlier wait is not called free, until that wait is withdrawn', async () => {
  const team = await newQueue(server, 'Ann', 'Bob', 'Wide');
  const page = await openInbox(server, team, 'files');
  await team.reserve('Ann', 'src/a.ts');
  await team.wait('Wide', 'src/**');
  await team.reserve('Bob', 'src/b.ts');
  await team.release('Ann');
  await expectVerdict(page, 'src/c.ts', 'is kept for Wide, whose wait comes first.');

  await button(page, 'Withdraw the request of Wide').click();
  await button(page.getByRole('dialog'), 'Withdraw').click();

  await textsOf(page.locator('.verdict')).toEqual(['src/c.ts is free to reserve.']);
});
