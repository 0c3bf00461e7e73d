/**
 * JSON-RPC batches, which the 2025-03-26 revision has and scripts still send. Each message is served as if it had come
 * alone, so that it can be cancelled alone. The SDK would wait for ever for the response to a cancelled one.
 */
import { randomUUID } from 'node:crypto';
import { AgentMailError } from '@agent-mail/protocol';
import { classifyInboundRequest } from '@modelcontextprotocol/server';
import type { HttpAnswer, HttpRequest } from './exchange.ts';
import { NO_RESPONSE, SESSION_HEADER } from './in-flight-requests.ts';

const MOST_MESSAGES = 100;

type Batch = HttpRequest & { body: unknown[] };

/** A list that is empty, or holds anything but messages of the older revisions, is left for the SDK to refuse. */
export function isBatch(request: HttpRequest): request is Batch {
  const { method, body } = request;
  return (
    method === 'POST' && Array.isArray(body) && classifyInboundRequest({ httpMethod: method, body }).kind === 'legacy'
  );
}

function split(batch: Batch): HttpRequest[] {
  // With no session, a cancellation can still name a request of its own batch.
  const headers = { [SESSION_HEADER]: randomUUID(), ...batch.headers };
  const requests = batch.body.map((body) => ({ ...batch, headers, body, abort: new AbortController() }));
  const { signal } = batch.abort;
  const abortAll = () => {
    for (const { abort } of requests) abort.abort(signal.reason);
  };
  if (signal.aborted) abortAll();
  signal.addEventListener('abort', abortAll);
  return requests;
}

function join(answers: HttpAnswer[]): HttpAnswer {
  // What is wrong with the URL or the headers is wrong for every message.
  const refusal = answers.find(({ status }) => status >= 400);
  if (refusal) return refusal;
  const responses = answers.filter((answer) => answer.status === 200 && answer !== NO_RESPONSE);
  if (responses.length === 0) return answers.includes(NO_RESPONSE) ? NO_RESPONSE : { status: 202, headers: {} };
  const body = `[${responses.map((response) => response.body).join(',')}]`;
  return { status: 200, headers: { 'content-type': 'application/json' }, body };
}

export async function answerBatch(
  batch: Batch,
  answerMessage: (request: HttpRequest) => Promise<HttpAnswer>,
): Promise<HttpAnswer> {
  if (batch.body.length > MOST_MESSAGES)
    throw new AgentMailError('invalid_input', `The batch has more than ${MOST_MESSAGES} messages. Send it in parts.`);
  return join(await Promise.all(split(batch).map(answerMessage)));
}
