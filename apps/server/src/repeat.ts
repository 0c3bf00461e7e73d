export interface Repeating {
  /** Resolves once a run that is under way has ended. */
  stop(): Promise<void>;
}

/** Runs `job` again and again, `pauseMs` apart and never twice at once. Of failures in a row it reports the first. */
export function repeat(pauseMs: number, job: () => Promise<void>, onError: (error: unknown) => void): Repeating {
  let running = Promise.resolve();
  let stopped = false;
  let failing = false;

  async function run() {
    try {
      await job();
      failing = false;
    } catch (error) {
      if (!failing && !stopped) onError(error);
      failing = true;
    }
    if (!stopped) timer.refresh();
  }

  const timer = setTimeout(() => {
    running = run();
  }, pauseMs).unref();

  return {
    stop() {
      stopped = true;
      clearTimeout(timer);
      return running;
    },
  };
}
