import { expect, onTestFinished, test } from 'vitest';
import { connectMcp, transports } from '../support/mcp.ts';

const NAME_ARGUMENT = {
  register_agent: 'name',
  send_message: 'sender_name',
  reply_message: 'sender_name',
  ask_question: 'sender_name',
  answer_question: 'sender_name',
  request_shutdown: 'sender_name',
};

const BRIEF = 'brief-';

/**
 * A test for each MCP transport, and for the brief form over two. Its name takes the place of `%s`. Over stdio each
 * agent is a process, which is slow.
 */
export function testEachTransport(title, workflow) {
  for (const transport of [...transports, `${BRIEF}http-2026`, `${BRIEF}stdio`]) {
    const tags = transport.endsWith('stdio') ? ['slow'] : [];
    test(title.replace('%s', transport), { tags }, () => workflow(transport));
  }
}

export const isBrief = (transport) => transport.startsWith(BRIEF);

/** An agent on an MCP connection of its own: a function that calls a tool in its name. */
export async function joinAs(server, transport, project_key, name) {
  const mcp = await connectMcp(server.url, transport.replace(BRIEF, ''), { results: isBrief(transport) && 'brief' });
  onTestFinished(mcp.close);
  const { tools } = await mcp.client.listTools();
  return (tool, args) => {
    const { properties } = tools.find((listed) => listed.name === tool).inputSchema;
    const own = Object.entries({ project_key, [NAME_ARGUMENT[tool] ?? 'agent_name']: name }).filter(
      ([key]) => key in properties,
    );
    return mcp.call(tool, { ...Object.fromEntries(own), ...args });
  };
}

/** Waits for mail as an agent would, until a message matches. */
export async function mailFor(agent, expected) {
  for (;;) {
    const mail = await agent('fetch_inbox', { wait_seconds: 30, limit: 1 });
    expect(mail).toHaveLength(1);
    // The brief form leaves out a subject with which the body starts.
    if (expect.objectContaining(expected).asymmetricMatch({ subject: mail[0].body_md, ...mail[0] })) return mail[0];
  }
}

export const saying = (text) => ({ subject: expect.stringContaining(text) });
