// Builds the web inbox into dist/web, unless nothing that goes into it has changed.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';

const MOST_GZIPPED_BYTES = 200_000;
const SOURCE_FOLDERS = ['apps/web/src', 'packages/client/src', 'packages/protocol/src'];
const SOURCE_FILES = ['apps/web/index.html', 'apps/web/tsconfig.json', 'package-lock.json', 'scripts/build-inbox.js'];

const root = fileURLToPath(new URL('..', import.meta.url));
const outDir = join(root, 'dist', 'web');
const stampFile = join(outDir, 'inputs.sha256');

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());

function hashOfInputs() {
  const hash = createHash('sha256');
  const files = [
    ...SOURCE_FOLDERS.flatMap((folder) => filesIn(join(root, folder))),
    ...SOURCE_FILES.map((file) => join(root, file)).filter(existsSync),
  ];
  for (const file of files.sort()) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest('hex');
}

async function bundle() {
  // A test runner sets this to "test", for which Vite would bundle React's development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  const { output } = await build({
    root: join(root, 'apps', 'web'),
    configFile: false,
    logLevel: 'warn',
    build: {
      write: false,
      // The Content-Security-Policy allows no data: URL.
      assetsInlineLimit: 0,
      modulePreload: false,
      // Minifying drops the notices that the bundled libraries' licences ask for.
      license: { fileName: 'licenses.md' },
      chunkSizeWarningLimit: Number.POSITIVE_INFINITY,
      rolldownOptions: {
        // Only Node needs `ws`; a browser never reaches that import.
        external: ['ws'],
        // React libraries say "use client", which means nothing to a page that is drawn only in the browser.
        onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning),
      },
    },
  });
  return output;
}

/** The gzipped JavaScript that a first visit loads: the page's own, and that of the heaviest view. */
function heaviestFirstLoad(output) {
  const chunks = new Map(output.filter(({ type }) => type === 'chunk').map((chunk) => [chunk.fileName, chunk]));
  const page = output.find(({ isEntry }) => isEntry);
  const sizes = [...chunks.values()].map((view) => {
    const loaded = new Set([page, view]);
    for (const { imports } of loaded) for (const name of imports) loaded.add(chunks.get(name));
    return [...loaded].reduce((sum, { code }) => sum + gzipSync(code).length, 0);
  });
  return Math.max(...sizes);
}

export async function buildInbox() {
  const stamp = hashOfInputs();
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;

  const output = await bundle();
  const size = heaviestFirstLoad(output);
  if (size > MOST_GZIPPED_BYTES) {
    throw new Error(
      `The inbox first loads ${size} bytes of gzipped JavaScript, and the limit is ${MOST_GZIPPED_BYTES}.`,
    );
  }

  const built = output.map(({ fileName, code, source }) => ({
    path: join(outDir, fileName),
    contents: code ?? source,
  }));
  const [page, assets] = [true, false].map((isPage) => built.filter(({ path }) => path.endsWith('.html') === isPage));
  const gzipped = assets.map(({ path, contents }) => ({ path: `${path}.gz`, contents: gzipSync(contents) }));

  // Atomically, and the page after its assets, so that a running server never serves half a build.
  const files = [...assets, ...gzipped, ...page, { path: stampFile, contents: stamp }];
  for (const { path, contents } of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, contents, { fsync: false });
  }
  // A name that ends in a number is the temporary file of a build that runs at the same time.
  const isStale = (old) => !/\.\d+$/.test(old) && !files.some(({ path }) => path === old);
  for (const old of filesIn(outDir).filter(isStale)) rmSync(old, { force: true });
}
