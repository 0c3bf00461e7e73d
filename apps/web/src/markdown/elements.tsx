// The tokens become React elements and never HTML, so no text can add a tag or an attribute.
import type { Token } from 'markdown-it';
import { cloneElement, createElement, Fragment, isValidElement, type ReactNode } from 'react';
import { Marked } from '../ui/marked.tsx';

const CHECKBOX = /^\[([ xX])\]\s+/;
const PLAIN_TAGS = new Set(['p', 'blockquote', 'strong', 's', 'thead', 'tbody', 'tr']);

/** The parser makes links of web and mail addresses only. */
function link(address: string, children: ReactNode): ReactNode {
  return createElement('a', { href: address, title: address, target: '_blank', rel: 'noopener noreferrer' }, children);
}

/** The numbers hang in the margin, which must be as wide as the longest. */
function numberedList(items: ReactNode[]): ReactNode {
  const digitsOf = (item: ReactNode) => (isValidElement<{ value?: string }>(item) && item.props.value?.length) || 1;
  const digits = items.reduce<number>((most, item) => Math.max(most, digitsOf(item)), 1);
  return <ol style={{ paddingInlineStart: `${digits + 2}ch` }}>{items}</ol>;
}

function container(token: Token, children: ReactNode[]): ReactNode {
  const { tag, markup, info } = token;
  const attribute = (name: string) => String(token.attrGet(name) ?? '');
  if (token.hidden) return children;
  if (tag === 'a') return link(attribute('href'), children);
  // `*test*` may be a glob and `_private_` a name, so these marks stay.
  if (tag === 'em') return createElement(Fragment, null, markup, <em>{children}</em>, markup);
  // The signs of `- old` and `+ new` must not turn into the same bullet.
  if (tag === 'ul') return createElement(tag, { 'data-bullet': markup }, children);
  if (tag === 'ol') return numberedList(children);
  if (tag === 'li') return createElement(tag, { value: info || undefined }, children);
  if (tag === 'th' || tag === 'td')
    return createElement(tag, { 'data-align': attribute('style').split(':')[1] }, children);
  // What can scroll must be reachable by keyboard.
  if (tag === 'table') return createElement(tag, { tabIndex: 0 }, children);
  // The page's own headings are the first two levels.
  if (/^h\d$/.test(tag)) return createElement(`h${Math.min(Number(tag[1]) + 2, 6)}`, null, children);
  return createElement(PLAIN_TAGS.has(tag) ? tag : 'span', null, children);
}

function inline({ children, content }: Token, startsListItem: boolean, sought?: RegExp): ReactNode {
  const [first] = children ?? [];
  const box = startsListItem && CHECKBOX.test(content) && first?.type === 'text' && CHECKBOX.exec(first.content);
  if (!box) return elementsOf(children ?? [], sought);
  first.content = first.content.slice(box[0].length);
  const done = box[1] !== ' ';
  return (
    <>
      <input type="checkbox" checked={done} readOnly tabIndex={-1} aria-readonly aria-label={done ? 'Done' : 'To do'} />
      {elementsOf(children ?? [], sought)}
    </>
  );
}

function leaf(token: Token, startsListItem: boolean, sought?: RegExp): ReactNode {
  const text = sought ? <Marked text={token.content} sought={sought} /> : token.content;
  switch (token.type) {
    case 'inline':
      return inline(token, startsListItem, sought);
    case 'code_inline':
      return <code>{text}</code>;
    case 'fence':
    case 'code_block':
      return (
        <figure>
          {token.info && <figcaption>{token.info}</figcaption>}
          {createElement('pre', { tabIndex: 0 }, <code>{text}</code>)}
        </figure>
      );
    case 'softbreak':
      return <br />;
    case 'hr':
      return <hr />;
    // Loading an image would tell its host who reads the mail, and can carry data out in its address.
    case 'image':
      return link(String(token.attrGet('src') ?? ''), token.content ? `[image: ${token.content}]` : '[image]');
    default:
      return text;
  }
}

/** Emphasis can nest without limit, and React draws by recursion. */
const DEEPEST = 50;

export function elementsOf(tokens: Token[], sought?: RegExp): ReactNode {
  const top: ReactNode[] = [];
  const open: { token: Token; children: ReactNode[] }[] = [];
  let skipped = 0;
  function add(node: ReactNode) {
    const siblings = open.at(-1)?.children ?? top;
    siblings.push(isValidElement(node) ? cloneElement(node, { key: siblings.length }) : node);
  }
  for (const [index, token] of tokens.entries()) {
    if (token.nesting === 0) add(leaf(token, tokens[index - 2]?.type === 'list_item_open', sought));
    else if (skipped > 0 || (token.nesting === 1 && open.length === DEEPEST)) skipped += token.nesting;
    else if (token.nesting === 1) open.push({ token, children: [] });
    else {
      const closed = open.pop();
      if (closed) add(container(closed.token, closed.children));
    }
  }
  return top;
}
