// Usage: npm run bench [-- scenario ...]. Progress goes to stderr; the table and one line of JSON go to stdout.
import { cpus, totalmem } from 'node:os';
import { adapter } from './adapter.js';
import { growthEmbedded, growthOnPostgres } from './growth.js';
import { ROUNDS } from './load.js';
import { queue } from './queue.js';
import { Stage } from './stage.js';
import { stalls } from './stalls.js';
import { throughput } from './throughput.js';
import { tokens } from './tokens.js';
import { waiting } from './waiting.js';
import { worktrees } from './worktrees.js';

const SCENARIOS = {
  throughput,
  adapter,
  waiting,
  queue,
  worktrees,
  stalls,
  tokens,
  'growth-postgres': growthOnPostgres,
  'growth-embedded': growthEmbedded,
};
const LONGEST_MINUTES = 30;

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
if (!chosen.every((name) => name in SCENARIOS) || !(ROUNDS >= 3)) {
  console.error(`The scenarios are ${Object.keys(SCENARIOS).join(', ')}, and BENCH_ROUNDS must be at least 3.`);
  process.exit(2);
}

const stage = new Stage();
const interrupted = new Promise((_, reject) => {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => reject(new Error(`Stopped by ${signal}.`)));
  setTimeout(() => reject(new Error(`Gave up after ${LONGEST_MINUTES} minutes.`)), LONGEST_MINUTES * 60_000).unref();
});

const results = [];
for (const name of chosen)
  results.push(...(await Promise.race([SCENARIOS[name](stage), interrupted]).finally(() => stage.clear())));

const rows = results.map((result) => {
  const ratio = result.value / result.baseline;
  return { ...result, ratio, met: result.bound === 'at least' ? ratio >= result.target : ratio <= result.target };
});
const figure = (value, unit) =>
  unit === 'ms'
    ? `${value.toFixed(2)} ms`
    : `${Math.round(value).toLocaleString('en')}${unit === '/s' ? '' : ' '}${unit}`;

console.log('| Measure | Result | Baseline | Ratio | Target | Met |\n|---|--:|--:|--:|---|---|');
for (const { measure, unit, value, baseline, ratio, bound, target, met } of rows) {
  const cells = [
    measure[0].toUpperCase() + measure.slice(1),
    figure(value, unit),
    figure(baseline, unit),
    ratio.toFixed(2),
    `${bound} ${target}`,
    met ? 'yes' : '**no**',
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
const machine = {
  cpu: cpus()[0].model,
  cores: cpus().length,
  gigabytes: Math.round(totalmem() / 2 ** 30),
  node: process.version,
};
console.log(`\n${JSON.stringify({ machine, rounds: ROUNDS, rows })}`);
