// What the brief form costs a model, against its targets. The full form's figures are printed beside them.
import { beadCosts, listCost, statusCost } from '../test/support/token-costs.ts';
import { atMost } from './team.js';

async function costsIn(url, results) {
  const beads = await beadCosts(url, results, 50);
  return {
    firstBead: beads[0],
    dearestOfTen: Math.max(...beads.slice(0, 10)),
    tenthBead: beads[9],
    fiftiethBead: beads[49],
    status: await statusCost(url, results),
    workerList: await listCost(url, results, 'worker'),
    defaultList: await listCost(url, results, 'default'),
  };
}

export async function tokens(stage) {
  const { url } = await stage.serve(stage.newFolder());
  const [brief, full] = [await costsIn(url, 'brief'), await costsIn(url, 'full')];
  console.error('Tokens:', { brief, full });
  return [
    atMost('the dearest of the first ten beads, against its target', 'tokens', brief.dearestOfTen, 1500, 1),
    atMost('the fiftieth bead, against the tenth', 'tokens', brief.fiftiethBead, brief.tenthBead, 1.5),
    atMost('the status of ten working agents, against its target', 'tokens', brief.status, 450, 1),
    atMost("the worker's tool list, against its target", 'tokens', brief.workerList, 3000, 1),
    atMost('the default tool list, against its target', 'tokens', brief.defaultList, 4800, 1),
  ];
}
