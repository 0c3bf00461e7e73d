/** The one place that knows the receiver's address. No error or text that leaves this file holds any part of it. */
import { createHmac } from 'node:crypto';
import { unescape as decode } from 'node:querystring';
import type { NotifyFormat } from '@agent-mail/protocol';
import { StartupError } from '../startup-error.ts';
import type { Content } from './content.ts';
import { FORMATS } from './formats.ts';

export interface NotifySettings {
  url: string;
  format?: NotifyFormat;
  /** In the form of Standard Webhooks: `whsec_` and base64. */
  secret?: string;
}

export interface Failure {
  detail: string;
  /** The receiver is there, and will not take this request. */
  isRefusal: boolean;
  retryAfterMs?: number;
}

/** The least that Standard Webhooks allows. */
const SECRET_BYTES = 24;

export function parseWebUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

function keyOf(secret: string): Buffer {
  const [, base64 = ''] = /^(?:whsec_)?([A-Za-z0-9+/]+={0,2})$/.exec(secret.trim()) ?? [];
  const key = Buffer.from(base64, 'base64');
  if (key.length >= SECRET_BYTES && base64.length % 4 === 0) return key;
  throw new StartupError(
    `--notify-secret must be "whsec_" and at least ${SECRET_BYTES} bytes in base64. Make one with: echo whsec_$(openssl rand -base64 32)`,
  );
}

function failureOf({ status, headers }: Response): Failure {
  const answered = `The receiver answered with status ${status}`;
  if (status >= 500 || status === 408 || status === 429)
    return { detail: `${answered}.`, isRefusal: false, retryAfterMs: Number(headers.get('retry-after')) * 1000 || 0 };
  if (status < 400)
    return { detail: `${answered}, and redirects are not followed. Give the final address.`, isRefusal: false };
  return { detail: `${answered}. Check --notify-url, --notify-format and --notify-secret.`, isRefusal: true };
}

/** Only the code is kept, since the message names the host. */
function unreachable({ cause }: Error): Failure {
  const code = cause instanceof Error && 'code' in cause ? ` (${cause.code})` : '';
  return { detail: `The receiver could not be reached${code}.`, isRefusal: false };
}

export class Receiver {
  readonly format: NotifyFormat;
  readonly #url: URL;
  readonly #key?: Buffer;
  readonly #authorization?: string;

  constructor({ url: text, format = 'json', secret }: NotifySettings) {
    const url = parseWebUrl(text);
    if (!url) throw new StartupError('--notify-url is no web address. Give one that starts with https:// or http://.');
    if (url.username || url.password) {
      // `fetch` refuses a URL that holds them.
      this.#authorization = `Basic ${Buffer.from(decode(`${url.username}:${url.password}`)).toString('base64')}`;
      url.username = url.password = '';
    }
    this.format = format;
    this.#url = url;
    this.#key = secret === undefined ? undefined : keyOf(secret);
  }

  /** Makes one attempt, and gives nothing if the receiver has taken the post. */
  async post(content: Content, limitMs: number, stopping: AbortSignal): Promise<Failure | undefined> {
    const { headers, body } = FORMATS[this.format](content);
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, stopping.aborted ? 0 : limitMs);
    stopping.addEventListener('abort', abort);
    try {
      const response = await fetch(this.#url, {
        method: 'POST',
        headers: { ...headers, ...this.#proofOf(content.id, body) },
        body,
        redirect: 'manual',
        signal: attempt.signal,
      });
      await response.body?.cancel().catch(() => {});
      return response.ok ? undefined : failureOf(response);
    } catch (error) {
      if (!attempt.signal.aborted) return unreachable(error as Error);
      const when = stopping.aborted ? 'when the server stopped' : `after ${limitMs / 1000} s`;
      return { detail: `The receiver had not answered ${when}.`, isRefusal: false };
    } finally {
      clearTimeout(timer);
      stopping.removeEventListener('abort', abort);
    }
  }

  #proofOf(id: string, body: string): Record<string, string> {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature =
      this.#key && createHmac('sha256', this.#key).update(`${id}.${timestamp}.${body}`).digest('base64');
    return {
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      ...(signature && { 'webhook-signature': `v1,${signature}` }),
      ...(this.#authorization && { authorization: this.#authorization }),
    };
  }
}
