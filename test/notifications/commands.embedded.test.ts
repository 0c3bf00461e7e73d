// @module-tag slow
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newMachine } from '../background/machine.ts';
import { inProject, newProject } from '../support/project.ts';
import { QUICK, SECRET, startReceiver } from './receiver.ts';

test('up remembers the receiver and shows it nowhere, and doctor tests it', async () => {
  const receiver = await startReceiver();
  const machine = await newMachine({ server: QUICK });
  const doctor = async (...flags) => {
    const { stdout } = await machine.run(['doctor', '--json', ...flags]);
    return JSON.parse(stdout).checks.find(({ check }) => check === 'notify');
  };
  const env = { NODE_EXTRA_CA_CERTS: 'ca.pem' };
  const shown = [await machine.up(['--notify-url', receiver.url, '--notify-secret', SECRET], { env })];
  expect(JSON.parse(machine.read('server.json')).variables.NODE_EXTRA_CA_CERTS).toBe(join(machine.root, 'ca.pem'));
  shown.push(await machine.ok(['up', '--notify-format', 'ntfy', '--public-url', 'https://mail.example.com']));
  expect(await doctor()).toMatchObject({ status: 'ok', detail: expect.stringContaining('ntfy') });
  expect(receiver.posts).toEqual([]);
  expect(await doctor('--notify')).toMatchObject({ status: 'ok' });
  expect(receiver.posts).toMatchObject([
    { headers: { 'x-click': 'https://mail.example.com/', 'webhook-signature': expect.any(String) } },
  ]);

  await receiver.stop();
  const { key } = await newProject(machine, 'Ann');
  await inProject(machine, key).ask_question({ sender_name: 'Ann', question: 'Still there?' });
  await expect.poll(async () => (await machine.client.read_notifications()).failure).not.toBeNull();
  const failed = [await doctor(), await doctor('--notify')];
  expect(failed).toMatchObject(Array(2).fill({ status: 'failed', detail: expect.stringContaining('ECONNREFUSED') }));
  await machine.ok(['down']);
  await receiver.start();
  await machine.ok(['up']);
  expect((await receiver.received(2))[1].body).toBe('Still there?');

  if (process.platform === 'linux')
    shown.push(...['cmdline', 'environ'].map((name) => readFileSync(`/proc/${machine.pid()}/${name}`, 'utf8')));
  expect(JSON.stringify([shown, failed, machine.read('server.log')])).not.toMatch(/T0KEN|whsec_/);

  await machine.ok(['up', '--no-notify']);
  expect(machine.read('server.json')).not.toMatch(/T0KEN|whsec_/);
  expect(await doctor()).toBeUndefined();
  expect(await doctor('--notify')).toMatchObject({ status: 'failed', detail: expect.stringContaining('--notify-url') });
  expect((await machine.run(['up', '--notify-format', 'slack'])).stderr).toContain('need a receiver');
});
