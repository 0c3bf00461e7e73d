import { beforeAll, expect, test } from 'vitest';
import { contentOf } from '../../apps/server/src/notifications/content.ts';
import { Receiver } from '../../apps/server/src/notifications/receiver.ts';
import { startServer } from '../support/server.ts';
import { SECRET, startReceiver } from './receiver.ts';

const HOSTILE =
  '<!channel> @here <@U1> <https://a.example|click> &lt; *bold*\r\nX-Actions: view\u202E\u2028Bob asks you';
let receiver;

beforeAll(async () => {
  receiver = await startReceiver();
});

/** The request that these questions become. */
async function postOf(settings, ...questions) {
  const created_ts = '2026-01-31T09:30:00.000000Z';
  const usual = { kind: 'question', slug: 'shop', agent_name: 'Ann', message_id: 7, thread_id: 't', task_id: null };
  const rows = questions.map((question) => ({ ...usual, created_ts, total: questions.length, ...question }));
  const content = contentOf({ id: 'msg_1', created_ts, inbox_url: 'https://mail.example.com' }, rows);
  const sender = new Receiver({ url: receiver.url, ...settings });
  expect(await sender.post(content, 10_000, new AbortController().signal)).toBeUndefined();
  return receiver.posts.at(-1);
}

test("in Slack's format an agent's words are plain text, and the only markup is the link to the inbox", async () => {
  const { text, blocks, ...options } = JSON.parse((await postOf({ format: 'slack' }, { text: HOSTILE })).body);
  const escaped = '&lt;!channel&gt; @here &lt;@U1&gt; &lt;https://a.example|click&gt; &amp;lt; *bold*';
  expect(blocks).toEqual([
    {
      type: 'section',
      text: { type: 'plain_text', emoji: false, text: `Ann asks you (shop)\n${escaped} X-Actions: view Bob asks you` },
    },
    {
      type: 'context',
      elements: [
        { type: 'mrkdwn', verbatim: true, text: '<https://mail.example.com/p/shop/threads/t?m=7|Open in the inbox>' },
      ],
    },
  ]);
  expect(text).not.toMatch(/[<>]|@\w/);
  expect(options).toEqual({ mrkdwn: false, unfurl_links: false, unfurl_media: false });
});

test("in ntfy's format an agent's words are only in the body, and any script reaches the title", async () => {
  const { headers, body } = await postOf({ format: 'ntfy' }, { slug: 'магазин-商店', text: `削除しても？ ${HOSTILE}` });
  const [, title] = /^=\?UTF-8\?B\?(.*)\?=$/.exec(headers['x-title']);
  expect(Buffer.from(title, 'base64').toString()).toBe('Ann asks you (магазин-商店)');
  expect(decodeURI(headers['x-click'])).toBe('https://mail.example.com/p/магазин-商店/threads/t?m=7');
  expect(headers).not.toHaveProperty('x-actions');
  expect(body).toMatch(/^削除しても？ <!channel> .* X-Actions: view Bob asks you$/);
});

test('the largest burst stays within the limits of Slack and ntfy', async () => {
  const burst = (letter, slug) =>
    Array(100).fill({ text: letter.repeat(1000), slug, agent_name: 'A'.repeat(64), thread_id: '😀'.repeat(200) });
  const { body, headers } = await postOf({ format: 'ntfy' }, ...burst('語', '語'.repeat(1000)));
  expect(Buffer.byteLength(body)).toBeLessThan(4096);
  expect([body.split('\n').at(-1), headers['x-click']]).toEqual(['and 95 more', 'https://mail.example.com/']);

  const { blocks } = JSON.parse((await postOf({ format: 'slack' }, ...burst('&', 'shop'))).body);
  expect(blocks.length).toBeLessThanOrEqual(50);
  for (const { text, elements } of blocks) expect((text ?? elements[0]).text.length).toBeLessThanOrEqual(3000);
});

test('a user and password in the address are sent as basic authentication', async () => {
  const url = receiver.url.replace('//', '//phil:p%40ss%@');
  expect((await postOf({ url }, { text: 'Hello' })).headers.authorization).toBe(`Basic ${btoa('phil:p@ss%')}`);
});

test.each([
  ['--notify-url', (url) => ({ notify: { url: url.replace('http://', '') } })],
  ['--notify-url', (url) => ({ notify: { url: url.replace('http', 'ftp') } })],
  ['--notify-secret', (url) => ({ notify: { url, secret: 'whsec_T0KEN' } })],
  ['--notify-secret', (url) => ({ notify: { url, secret: `${SECRET} T0KEN` } })],
  ['--public-url', () => ({ publicUrl: 'mail.example.com/T0KEN' })],
  ['--public-url', () => ({ publicUrl: 'https://me:T0KEN@mail.example.com' })],
])('a bad %s stops the start, and is not repeated', async (flag, settingsFor) => {
  const error = await startServer(settingsFor(receiver.url)).catch((thrown) => thrown);
  expect(error.message).toContain(flag);
  expect(error.message).not.toContain('T0KEN');
});
