// The suite imports `globSync`, which Node 20 lacks, and calls it only in commands that these tests do not run.
const FS_WITH_GLOB_SYNC = `data:text/javascript,${encodeURIComponent(`
  export * from 'node:fs';
  export { default } from 'node:fs';
  export function globSync() { throw new Error('fs.globSync needs Node 22.'); }
`)}`;

export function resolve(specifier, context, nextResolve) {
  const isForSuite = specifier === 'fs' && context.parentURL?.includes('/@modelcontextprotocol/conformance/');
  return isForSuite ? { url: FS_WITH_GLOB_SYNC, shortCircuit: true } : nextResolve(specifier, context);
}
