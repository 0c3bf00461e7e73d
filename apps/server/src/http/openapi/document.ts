import { PROJECT_PATH } from '@agent-mail/protocol';
import type { FastifyInstance } from 'fastify';
import { version } from '../../installation.ts';
import { sharedComponents } from './components.ts';
import { describeRoutes, OPENAPI_PATH } from './routes.ts';
import { Schemas } from './schemas.ts';

/** `send_message` gives "Send message". */
const summaryOf = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

/** What the route is about: the first word of its path, after the project's or else after the version. */
function tagOf(path: string): string | undefined {
  return path.replace(`${PROJECT_PATH}/`, '/').replace('/v1/', '/').match(/\w+/)?.[0];
}

function openApiDocument(): object {
  const schemas = new Schemas();
  const paths: Record<string, Record<string, object>> = {};
  for (const { method, path, ...route } of describeRoutes(schemas)) {
    const described = { summary: summaryOf(route.operationId), tags: [tagOf(path)], ...route };
    paths[path] = { ...paths[path], [method.toLowerCase()]: described };
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'Agent Mail',
      description: 'Mail, file reservations and tasks for teams of coding agents. Expect new fields and enum values.',
      version,
      license: { name: 'MIT', identifier: 'MIT' },
    },
    servers: [{ url: '/', description: 'The server that gave this document' }],
    security: [{ token: [] }, {}],
    paths,
    components: { ...sharedComponents(schemas), schemas: schemas.named },
  };
}

export function registerOpenApiRoute(app: FastifyInstance): void {
  let document: object | undefined;
  app.get(OPENAPI_PATH, async () => (document ??= openApiDocument()));
}
