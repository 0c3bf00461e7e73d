import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * A TCP proxy on loopback in front of `targetUrl`, whose links can be cut or made to go silent. Each link keeps the
 * start of what its client has `sent`, so that a test can pick one out. `onAnswer` strikes at an exact point.
 */
export async function startProxy(targetUrl) {
  const target = new URL(targetUrl);
  const links = new Set();
  const watchers = new Set();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    const link = {
      sent: '',
      silent: false,
      cut() {
        links.delete(link);
        near.destroy();
        far.destroy();
      },
    };
    links.add(link);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (bytes) => {
        if (from === near && link.sent.length < 4096) link.sent += bytes.toString('latin1');
        // A local server refuses a Host with another port.
        const text = bytes.toString('latin1').replace(new RegExp(`^host: ${url.host}`, 'im'), `host: ${target.host}`);
        if (from === far && !link.silent) for (const watch of watchers) watch(text, link);
        if (!link.silent && !to.destroyed) to.write(text, 'latin1');
      });
      from
        .on('error', () => {})
        .on('close', () => {
          if (link.silent) return;
          links.delete(link);
          to.end();
        });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(targetUrl);
  url.hostname = '127.0.0.1';
  url.port = server.address().port;

  return {
    url: url.href.replace(/\/$/, ''),
    links,
    /** Calls `strike(link)` once, just before the next answer that `matches` is passed on, and then resolves. */
    onAnswer: (matches, strike) =>
      new Promise((resolve) => {
        watchers.add(function watch(text, link) {
          if (!matches(text)) return;
          watchers.delete(watch);
          resolve(strike(link));
        });
      }),
    silenceAll() {
      for (const link of links) link.silent = true;
    },
    cutAll() {
      for (const link of links) link.cut();
    },
    async stop() {
      this.cutAll();
      await once(server.close(), 'close');
    },
  };
}
