import { AgentMailError, checkJsonDepth, LIMITS } from '@agent-mail/protocol';
import type { FastifyInstance, FastifyRequest } from 'fastify';

/** An MCP envelope, or a batch of them, lies this deep around a call's own arguments. */
const ENVELOPE_DEPTH = 3;

// It refuses what is not UTF-8, which would otherwise be stored garbled, and drops a byte order mark.
const utf8 = new TextDecoder('utf-8', { fatal: true });

function parse(bytes: Buffer): unknown {
  if (bytes.length === 0) return undefined;
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch (error) {
    const cause = error instanceof SyntaxError ? error.message.toWellFormed() : 'it is not UTF-8';
    throw new AgentMailError('invalid_input', `The body is not valid JSON (${cause}). Correct it and send it again.`);
  }
}

/** JSON is the only body. That also keeps out the forms that any web page may post. */
export function acceptOnlyJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    async (request: FastifyRequest, bytes: Buffer) => {
      request.reportBodySize?.(bytes.length);
      const body = parse(bytes);
      checkJsonDepth(body, LIMITS.jsonDepth + ENVELOPE_DEPTH);
      return body;
    },
  );
}
