import { capFor, withRoom } from '../results/cap.ts';
import { fitRows } from '../results/page.ts';
import { invoke } from '../tool.ts';
import type { OverridesByOperation } from './operation-tool.ts';

export const teamOverrides: OverridesByOperation = {
  // Subagents share their parent's process, so a default name would make them all one agent.
  register_agent: { agentArgument: undefined, ownName: undefined, noticeFor: ({ name }) => name },

  whois: { ownName: 'agent_name' },

  // The caller is often not the one who is retired, and would take that agent's mail for its own.
  retire_agent: { restrictedBy: ['agent_name'], noticeFor: () => undefined },

  request_shutdown: { restrictedBy: ['to'] },

  // Accepting is the default, so a misspelt refusal would retire the agent.
  acknowledge_shutdown: { restrictedBy: ['accept'] },

  read_events: {
    async run(input, call) {
      const page = await invoke('read_events', input, call);
      // Room is left for the page's own fields, so that the rows are not cut again after the cursor is set.
      const cap = capFor(call);
      const { rows, truncated } = fitRows(page.events, call, withRoom(cap, cap.room - 200));
      if (!truncated) return { value: page };
      const rest = rows.length < page.events.length && {
        next_cursor: rows.at(-1)?.cursor,
        has_more: true,
        read_rest: 'Call again with next_cursor as after.',
      };
      return { value: { ...page, events: rows, truncated, ...rest } };
    },
  },
};
