/** A post as each kind of receiver takes it. An agent's words go only where that receiver reads plain text. */
import { type NotifyFormat, shorten } from '@agent-mail/protocol';
import type { Content } from './content.ts';

interface Rendered {
  headers: Record<string, string>;
  body: string;
}

/** Of a burst, for people. ntfy turns a message of over 4,096 bytes into a file, which these lines stay under. */
const SHOWN_ITEMS = 5;
const LINE_CHARACTERS = 250;

const asJson = (value: object): Rendered => ({
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(value),
});

const titleOf = ({ count, items }: Content) => (count === 1 ? items[0].title : `${count} things need you`);
const restOf = ({ count }: Content) => (count > SHOWN_ITEMS ? [`and ${count - SHOWN_ITEMS} more`] : []);

function textOf(content: Content): string {
  if (content.count === 1) return content.items[0].text;
  const lines = content.items
    .slice(0, SHOWN_ITEMS)
    .map(({ title, text }) => shorten(`${title}: ${text}`, LINE_CHARACTERS));
  return [...lines, ...restOf(content)].join('\n');
}

function json({ created_ts, count, items }: Content): Rendered {
  return asJson({ type: 'needs_you', timestamp: created_ts, data: { count, items } });
}

/** Slack's mentions and labelled links are all written in angle brackets. */
const escapeForSlack = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function slack(content: Content): Rendered {
  const plain = (text: string) => ({
    type: 'section',
    text: { type: 'plain_text', text: escapeForSlack(text), emoji: false },
  });
  const link = (url: string, label: string) => ({
    type: 'context',
    elements: [{ type: 'mrkdwn', text: `<${escapeForSlack(url)}|${label}>`, verbatim: true }],
  });
  const blocks = [
    ...content.items
      .slice(0, SHOWN_ITEMS)
      .flatMap(({ title, text, url }) => [plain(`${title}\n${text}`), link(url, 'Open in the inbox')]),
    ...restOf(content).map((rest) => link(content.url, rest)),
  ];
  // This is what a phone shows. Other services that take Slack's format read a bare @channel in it as a mention.
  const summary = `${titleOf(content)}\n${textOf(content)}`.replaceAll('@', '@\u200B');
  const text = escapeForSlack(`${summary}\n${content.url}`);
  return asJson({ text, blocks, mrkdwn: false, unfurl_links: false, unfurl_media: false });
}

function ntfy(content: Content): Rendered {
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    // RFC 2047, since a header carries only ASCII.
    'x-title': `=?UTF-8?B?${Buffer.from(titleOf(content)).toString('base64')}?=`,
    'x-click': content.url,
    'x-priority': content.items.some(({ kind }) => kind === 'urgent_mail') ? 'high' : 'default',
  };
  return { headers, body: textOf(content) };
}

export const FORMATS: Record<NotifyFormat, (content: Content) => Rendered> = { json, slack, ntfy };
