// Holds the import rules of docs/architecture.md. Tests are exempt.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const MAY_IMPORT = {
  'packages/protocol': [],
  'packages/paths': [],
  'packages/checkout': [],
  'packages/client': ['protocol'],
  'packages/changes': ['client', 'protocol', 'paths', 'checkout'],
  'packages/mcp': ['client', 'protocol'],
  'apps/server': ['mcp', 'client', 'protocol', 'paths', 'checkout'],
  'apps/web': ['client', 'protocol'],
  'apps/runner': ['mcp', 'changes', 'client', 'protocol', 'checkout'],
  'apps/cli': ['server', 'runner', 'mcp', 'changes', 'client', 'protocol', 'paths', 'checkout'],
};
const WITHOUT_NODE = ['packages/protocol', 'packages/paths', 'packages/client', 'apps/web'];
const DATABASE_LIBRARY = /^(postgres|drizzle-orm|@electric-sql\/pglite)(\/|$)/;
const LAYERS = [
  'db',
  'events',
  'projects',
  'access',
  'agents',
  'mail',
  'reservations',
  'checkouts',
  'tasks',
  'oversight',
  'report',
  'notifications',
  'upkeep',
];
/** The server's top-level modules that import no layer, so that any layer may use them. */
const FOR_ALL_LAYERS = [
  'caller.ts',
  'digest.ts',
  'give-way.ts',
  'installation.ts',
  'log.ts',
  'overload.ts',
  'repeat.ts',
  'startup-error.ts',
  'timings.ts',
];

function layerFault(file, target) {
  const [from, to] = [file, target].map((path) => path.split('/')[3]);
  if (FOR_ALL_LAYERS.includes(from) && !FOR_ALL_LAYERS.includes(to))
    return `every layer uses ${from}, so it may import none`;
  if (!LAYERS.includes(from) || FOR_ALL_LAYERS.includes(to)) return undefined;
  if (!LAYERS.includes(to) || LAYERS.indexOf(to) > LAYERS.indexOf(from))
    return `${from} may import only earlier layers`;
}

function faultOf(workspace, file, specifier) {
  if (specifier.startsWith('.')) {
    const target = posix.join(posix.dirname(file), specifier);
    if (target === 'package.json') return undefined;
    if (!target.startsWith(`${workspace}/`)) return 'another workspace is imported by its package name';
    return workspace === 'apps/server' ? layerFault(file, target) : undefined;
  }
  const [, other] = /^@agent-mail\/([^/]+)/.exec(specifier) ?? [];
  if (other && !MAY_IMPORT[workspace]?.includes(other)) return `${workspace} may not import ${other}`;
  if (DATABASE_LIBRARY.test(specifier) && workspace !== 'apps/server') return 'only the server touches the database';
  if (specifier.startsWith('node:') && WITHOUT_NODE.includes(workspace))
    return `${workspace} must also run in a browser`;
}

const IMPORT = /(?:^(?:import|export)\s[^;'"]*?\bfrom\s+|^import\s+|\bimport\()'([^']+)'/gm;
const faults = [];
for (const workspace of ['apps', 'packages'].flatMap((folder) =>
  readdirSync(folder).map((name) => `${folder}/${name}`),
)) {
  const sources = readdirSync(`${workspace}/src`, { recursive: true }).filter((name) =>
    /(?<!\.test)\.tsx?$/.test(name),
  );
  for (const file of sources.map((name) => `${workspace}/src/${name.replaceAll('\\', '/')}`)) {
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
      const fault = faultOf(workspace, file, specifier);
      if (fault) faults.push(`${file} imports ${specifier}: ${fault}`);
    }
  }
}

console.log(faults.join('\n') || 'The imports follow the rules.');
process.exitCode = faults.length > 0 ? 1 : 0;
