const REDRAW_MS = 200;

export const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

export function bytesOf(done: number, total: number | undefined): string {
  return total ? `${megabytes(done)} of ${megabytes(total)} (${Math.floor((100 * done) / total)}%)` : megabytes(done);
}

/** Keeps one line of a terminal up to date while `work` runs, and clears it after. Logs and pipes get nothing. */
export async function withProgress<Result>(status: () => string, work: () => Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return work();
  const startedAt = performance.now();
  const show = (text: string) => process.stderr.write(`\r${text}\x1b[K`);
  const draw = () => show(`${status()}, ${Math.floor((performance.now() - startedAt) / 1000)} s`);
  const timer = setInterval(draw, REDRAW_MS);
  draw();
  try {
    return await work();
  } finally {
    clearInterval(timer);
    show('');
  }
}

/** Such as "3 messages, 1 task". */
export function listCounts(counts: Record<string, number | undefined>): string {
  const phrases = Object.entries(counts).map(
    ([noun, n = 0]) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`,
  );
  return phrases.join(', ');
}

export function describeRows(rows: Record<string, number>): string {
  const { projects, agents, messages, reservations, tasks, events } = rows;
  return listCounts({
    project: projects,
    agent: agents,
    message: messages,
    reservation: reservations,
    task: tasks,
    event: events,
  });
}
