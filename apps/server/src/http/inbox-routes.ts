import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AgentMailError } from '@agent-mail/protocol';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { packageRoot } from '../installation.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The route needs no token. */
    public?: boolean;
  }
}

const FOLDER = join(packageRoot, 'dist', 'web');

const ASSET_NAME = /^[\w-]+\.(js|css|svg)$/;
const MEDIA_TYPES: Record<string, string> = { js: 'text/javascript', css: 'text/css', svg: 'image/svg+xml' };

/** The page shows agents' text, so it may load and call nothing but this server, and nobody may frame it. */
const SECURITY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

function readBuilt(...path: string[]): Promise<Buffer | undefined> {
  return readFile(join(FOLDER, ...path)).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT' || error.code === 'ENAMETOOLONG') return undefined;
    throw error;
  });
}

async function sendPage(_request: FastifyRequest, reply: FastifyReply) {
  const page = await readBuilt('index.html');
  if (!page) throw new AgentMailError('not_found', 'The inbox has not been built. Run "npm run build".');
  return reply
    .headers(SECURITY_HEADERS)
    .header('cache-control', 'no-cache')
    .type('text/html; charset=utf-8')
    .send(page);
}

async function sendAsset(request: FastifyRequest<{ Params: { name: string } }>, reply: FastifyReply) {
  const [name, extension = ''] = ASSET_NAME.exec(request.params.name) ?? [];
  const gzip = /\bgzip\b(?!\s*;\s*q=0(?![.\d]*[1-9]))/i.test(request.headers['accept-encoding'] ?? '');
  const contents = name && (await readBuilt('assets', gzip ? `${name}.gz` : name));
  if (!contents) return reply.callNotFound();
  if (gzip) reply.header('content-encoding', 'gzip');
  // An asset's name has the hash of its contents.
  return reply
    .headers({ ...SECURITY_HEADERS, 'cache-control': 'public, max-age=31536000, immutable', vary: 'accept-encoding' })
    .type(`${MEDIA_TYPES[extension]}; charset=utf-8`)
    .send(contents);
}

/** Only the inbox's own paths get the page: an MCP client that probes for OAuth must get a 404. */
export function registerInboxRoutes(app: FastifyInstance): void {
  const options = { config: { public: true } };
  app.get('/', options, sendPage);
  app.get('/p/*', options, sendPage);
  app.get('/assets/:name', options, sendAsset);
}
