import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';

const RETRY_PAUSE_MS = 50;
/** Only there to end a hang: a server that is well answers thousands of calls in this time. */
const RECOVERY_MS = 90_000;

/**
 * Every call that the agents make, and what they were told. `invoked` and `returned` are ticks of one counter, so
 * they order calls without any clock. `unanswered` counts the attempts whose outcome the caller could not know.
 */
export class History {
  calls = [];
  #ticks = 0;
  #servers;
  #projectKey;
  #ended = false;
  #acknowledged = new EventEmitter();

  constructor(servers, projectKey) {
    this.#servers = servers;
    this.#projectKey = projectKey;
  }

  /** Tries each server in turn, under one idempotency key, until one answers. With `tryOnce`, no key and no retry. */
  async call(agent, operation, input, { tryOnce = false } = {}) {
    const call = { agent: agent.name, operation, input, invoked: ++this.#ticks, unanswered: 0 };
    const options = tryOnce ? {} : { idempotencyKey: `call-${call.invoked}` };
    this.calls.push(call);
    while (!this.#ended) {
      const server = this.#servers[(agent.home + call.unanswered) % this.#servers.length];
      try {
        call.result = await server.client[operation]({ project_key: this.#projectKey, ...input }, options);
        this.#acknowledged.emit(server.url);
      } catch (error) {
        if (error.code === 'unavailable') {
          call.unanswered += 1;
          await delay(RETRY_PAUSE_MS);
          if (tryOnce) break;
          continue;
        }
        call.refusal = error.code ?? String(error);
      }
      call.returned = ++this.#ticks;
      break;
    }
    return call.result;
  }

  /** Resolves once the server has acknowledged this many more writes. */
  async progress(server, writes) {
    for (let left = writes; left > 0; left--) {
      await once(this.#acknowledged, server.url, { signal: AbortSignal.timeout(RECOVERY_MS) }).catch(() => {
        throw new Error(`${server.url} did not recover by itself. ${server.deaths.join('\n')}`);
      });
    }
  }

  end() {
    this.#ended = true;
  }
}
