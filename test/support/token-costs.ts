// What a model pays for calls and their results, by the o200k tokenizer. The benchmark uses this too.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

const NAMES = 'BlueLake GreenCastle RedStone GoldFox SilverPine AmberHill JadeRiver CoralBay IronPeak PaleMoon'.split(
  ' ',
);

async function connect(url, query) {
  const client = new Client({ name: 'token-costs', version: '0.0.0' });
  await client.connect(new StreamableHTTPClientTransport(new URL(`/mcp?${new URLSearchParams(query)}`, url)));
  return client;
}

/** Calls count as their name and arguments, and results as their text. */
async function withMeter(url, results, project_key, work) {
  const client = await connect(url, { results });
  async function call(name, given) {
    const args = { project_key, ...given };
    const { content, isError } = await client.callTool({ name, arguments: args });
    const text = content.map((block) => block.text).join('\n');
    if (isError) throw new Error(text);
    return { asked: countTokens(name + JSON.stringify(args)), answered: countTokens(text) };
  }
  return work(call).finally(() => client.close());
}

const notesOn = (n) => `## Learnings
- Handler ${n} validates its input with the shared schema before it opens a transaction
- The fixtures for case ${n} are in test/api/route-${n}.test.ts

## Gotchas
- src/api/route-${n}.ts retries on a timeout, so it must stay idempotent`;

/** The cost of each bead of a track. Before each, a colleague sends the worker one message. */
export function beadCosts(url, results, beads) {
  return withMeter(url, results, `/home/dev/shop-${results}`, async (call) => {
    for (const name of ['Lead', 'GreenCastle', 'BlueLake']) await call('register_agent', { name });
    const [agent_name, sender_name, thread_id] = ['BlueLake', 'BlueLake', 'track:BlueLake:bd-7'];
    const costs = [];
    for (let n = 1; n <= beads; n++) {
      const bead = `bd-7.${n}`;
      const body_md = `I renamed the type Order${n} in src/web/orders.ts. Import it from there.`;
      const subject = `Interface change ${n}`;
      await call('send_message', { sender_name: 'GreenCastle', to: [agent_name], subject, body_md, thread_id: 'bd-7' });
      const report = { to: ['Lead'], thread_id: 'bd-7', subject: `[${bead}] COMPLETE` };
      let cost = 0;
      for (const [name, args] of [
        ['register_agent', { name: agent_name, program: 'amp', model: 'any', task_description: bead }],
        ['summarize_thread', { thread_id, include_examples: true }],
        ['fetch_inbox', { agent_name }],
        ['file_reservation_paths', { agent_name, paths: ['src/api/**'], ttl_seconds: 7200, reason: bead }],
        ['send_message', { sender_name, ...report, body_md: `Added route ${n} with its tests. All checks pass.` }],
        [
          'send_message',
          { sender_name, to: [agent_name], thread_id, subject: `Notes on ${bead}`, body_md: notesOn(n) },
        ],
        ['release_file_reservations', { agent_name }],
      ]) {
        const { asked, answered } = await call(name, args);
        cost += asked + answered;
      }
      costs.push(cost);
    }
    return costs;
  });
}

/** The result of `project_status` for ten agents, each with a task, a description and a stage. */
export function statusCost(url, results) {
  return withMeter(url, results, `/home/dev/team-${results}`, async (call) => {
    for (const [n, name] of NAMES.entries()) {
      const about = { program: 'claude-code', model: 'any', role: 'coder', task_description: `Build route ${n}` };
      await call('register_agent', { name, ...about });
      await call('create_task', { agent_name: name, subject: `Route ${n}` });
      await call('claim_task', { agent_name: name });
      await call('report_status', { agent_name: name, state: 'in_progress', stage: 'writing tests' });
    }
    return (await call('project_status')).answered;
  });
}

/** The whole JSON of the listed tools, annotations included. */
export async function listCost(url, results, tools) {
  const client = await connect(url, { results, tools });
  return countTokens(JSON.stringify((await client.listTools().finally(() => client.close())).tools));
}
