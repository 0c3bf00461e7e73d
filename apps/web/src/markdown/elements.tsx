// The tokens become React elements and never HTML, so no text can add a tag or an attribute.
import type { Token } from 'markdown-it';
import { Children, createElement, type ReactNode } from 'react';
import { parseMarkdown } from './parse.ts';

const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;
const CHECKBOX = /^\[([ xX])\]\s+/;
const PLAIN_TAGS = new Set(['p', 'ul', 'li', 'blockquote', 'strong', 'em', 's', 'thead', 'tbody', 'tr']);

function link(address: string, children: ReactNode): ReactNode {
  if (!SAFE_ADDRESS.test(address)) return createElement('span', { title: address }, children);
  return createElement('a', { href: address, title: address, target: '_blank', rel: 'noopener noreferrer' }, children);
}

function container(token: Token, children: ReactNode): ReactNode {
  const { tag } = token;
  const attribute = (name: string) => String(token.attrGet(name) ?? '');
  if (token.hidden) return children;
  if (tag === 'a') return link(attribute('href'), children);
  if (tag === 'ol') return createElement(tag, { start: Number(attribute('start') || 1) }, children);
  if (tag === 'th' || tag === 'td')
    return createElement(tag, { 'data-align': attribute('style').split(':')[1] }, children);
  // What can scroll must be reachable by keyboard.
  if (tag === 'table') return createElement(tag, { tabIndex: 0 }, children);
  // The page's own headings are the first two levels.
  if (/^h\d$/.test(tag)) return createElement(`h${Math.min(Number(tag[1]) + 2, 6)}`, null, children);
  return createElement(PLAIN_TAGS.has(tag) ? tag : 'span', null, children);
}

function inline({ children, content }: Token, startsListItem: boolean): ReactNode {
  const [first] = children ?? [];
  const box = startsListItem && CHECKBOX.test(content) && first?.type === 'text' && CHECKBOX.exec(first.content);
  if (!box) return elementsOf(children ?? []);
  first.content = first.content.slice(box[0].length);
  const done = box[1] !== ' ';
  return (
    <>
      <input type="checkbox" checked={done} readOnly tabIndex={-1} aria-readonly aria-label={done ? 'Done' : 'To do'} />
      {elementsOf(children ?? [])}
    </>
  );
}

function leaf(token: Token, startsListItem: boolean): ReactNode {
  switch (token.type) {
    case 'inline':
      return inline(token, startsListItem);
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'fence':
    case 'code_block':
      return createElement('pre', { tabIndex: 0 }, <code>{token.content}</code>);
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    // Loading an image would tell its host who reads the mail, and can carry data out in its address.
    case 'image':
      return link(String(token.attrGet('src') ?? ''), token.content ? `[image: ${token.content}]` : '[image]');
    default:
      return token.content;
  }
}

/** Emphasis can nest without limit, and React draws by recursion. */
const DEEPEST = 50;

function elementsOf(tokens: Token[]): ReactNode {
  const top: ReactNode[] = [];
  const open: { token: Token; children: ReactNode[] }[] = [];
  let skipped = 0;
  const add = (node: ReactNode) => (open.at(-1)?.children ?? top).push(node);
  for (const [index, token] of tokens.entries()) {
    if (token.nesting === 0) add(leaf(token, tokens[index - 2]?.type === 'list_item_open'));
    else if (skipped > 0 || (token.nesting === 1 && open.length === DEEPEST)) skipped += token.nesting;
    else if (token.nesting === 1) open.push({ token, children: [] });
    else {
      const closed = open.pop();
      if (closed) add(container(closed.token, Children.toArray(closed.children)));
    }
  }
  return Children.toArray(top);
}

export const markdownElements = (text: string): ReactNode => elementsOf(parseMarkdown(text));
