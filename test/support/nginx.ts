import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { DEFAULT_URL } from '@agent-mail/protocol';
import which from 'which';
import { afterFile } from './clean-up.ts';
import { reportMissingProgram } from './missing.ts';
import { freePort } from './postgres-cluster.ts';
import { scratchFolder } from './server.ts';

/** On PATH, or where Debian keeps it. */
export const nginxPath = which.sync('nginx', { path: [process.env.PATH, '/usr/sbin'].join(delimiter), nothrow: true });
if (!nginxPath) reportMissingProgram('There is no nginx, so the tests behind a proxy are SKIPPED. Install nginx.');

/** An nginx before a server, set up as the manual says. It gives its address, and is stopped after the file's tests. */
export async function startNginx(serverUrl) {
  const manual = readFileSync(new URL('../../docs/operations.md', import.meta.url), 'utf8');
  const [, location] = /```nginx\n(.*?)```/s.exec(manual);
  const [folder, port] = [scratchFolder(), await freePort()];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off;
master_process off;
pid nginx.pid;
error_log stderr notice;
events {}
http {
  access_log off;
  ${temporary.join(' ')}
  server {
    listen 127.0.0.1:${port};
    ${location.replace(DEFAULT_URL, serverUrl)}
  }
}
`,
  );

  const child = spawn(nginxPath, ['-p', folder, '-c', 'nginx.conf'], { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  afterFile(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  let log = '';
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      log += text;
      // It names its event method once it is listening.
      if (log.includes('event method')) resolve(undefined);
    });
    exited.then(() => reject(new Error(`nginx did not start:\n${log}`)), reject);
  });
  return `http://127.0.0.1:${port}`;
}
