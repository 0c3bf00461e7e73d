import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const usage = { input_tokens: 10, output_tokens: 5 };

/** The events of one reply in the Messages API, which Claude Code and OpenCode are pointed at. */
function messagesEvents({ text, tool, input }, id, model) {
  const block = tool ? { type: 'tool_use', id: `toolu_${id}`, name: tool.name, input: {} } : { type: 'text', text: '' };
  const delta = tool ? { type: 'input_json_delta', partial_json: JSON.stringify(input) } : { type: 'text_delta', text };
  return [
    {
      type: 'message_start',
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
    },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

/** The same in the Responses API, for Codex. */
function responsesEvents({ text, tool, input }, id) {
  const item = tool
    ? { type: 'function_call', call_id: `call_${id}`, ...tool, arguments: JSON.stringify(input) }
    : { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] };
  return [
    { type: 'response.created', response: { id: `resp_${id}` } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id: `resp_${id}`, usage: { ...usage, total_tokens: 15 } } },
  ];
}

const toolsIn = ({ tools = [] }) =>
  tools.flatMap((tool) => tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? { name: tool.name });

/**
 * A model on loopback that gives the replies in `script`, in order: `{ text }`, `{ call, input }` or `{ refuse }`.
 * A refusal stays in place. Requests with no tools, such as for a title, get a word and are not counted.
 */
export async function startStandInModel() {
  const script = [];
  const requests = [];

  function replyTo(body) {
    const tools = toolsIn(body);
    if (tools.length === 0) return { text: 'Title' };
    requests.push(body);
    const reply = (script[0]?.refuse ? script[0] : script.shift()) ?? { refuse: 'The script has ended.' };
    if (!reply.call) return reply;
    const tool = tools.find(({ name }) => name === reply.call || name?.endsWith(`_${reply.call}`));
    return tool ? { ...reply, tool } : { refuse: `No ${reply.call} among ${tools.map(({ name }) => name)}` };
  }

  const server = createServer(async (request, response) => {
    const [, api] = /^\/v1\/(messages|responses)(\?|$)/.exec(request.url) ?? [];
    if (!api || request.method !== 'POST') return response.writeHead(404).end();
    const body = await json(request);
    const reply = replyTo(body);
    if (reply.refuse) {
      const error = { type: 'invalid_request_error', message: reply.refuse };
      return response
        .writeHead(400, { 'content-type': 'application/json' })
        .end(JSON.stringify({ type: 'error', error }));
    }
    const events = (api === 'messages' ? messagesEvents : responsesEvents)(reply, requests.length, body.model);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, script, requests, stop };
}
