// Lets `npm start` and `npm test` work in a fresh clone, and after a pull that changed the lock file.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Agent Mail needs Node 20.19 or newer, and this is ${process.versions.node}. Upgrade Node.`);
  process.exit(1);
}

const packagesOf = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {});
const installed = packagesOf('node_modules/.package-lock.json');
const isCurrent = Object.entries(packagesOf('package-lock.json')).every(
  ([path, { version, optional }]) =>
    path === '' || optional || (path in installed && installed[path].version === version),
);

if (!isCurrent) {
  console.error('Installing dependencies…');
  const npm = spawnSync(process.execPath, [process.env.npm_execpath, 'ci', '--include=dev'], { stdio: 'inherit' });
  process.exit(npm.status ?? 1);
}
