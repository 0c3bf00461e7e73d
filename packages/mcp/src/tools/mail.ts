import { AgentMailError, fields, operations, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { AFTER_ID, BEFORE_ID, fitPage } from '../results/page.ts';
import { invoke, type Tool } from '../tool.ts';
import { deliverInbox, peeking } from './inbox.ts';
import { readMeantThread } from './meant-thread.ts';
import { type OverridesByOperation, operationTool } from './operation-tool.ts';
import { offsetField, textFromOffset } from './text-from-offset.ts';

const bodyWindow = z.object({ offset: offsetField });
const messageChoice = z.object({ message_id: fields.id.optional(), message_ids: fields.ids.optional() });

export const mailOverrides: OverridesByOperation = {
  send_message: { restrictedBy: ['to', 'cc', 'bcc'] },

  fetch_inbox: { input: operations.fetch_inbox.input.extend(peeking.shape), readOnly: false, run: deliverInbox },

  read_message: {
    input: operations.read_message.input.extend(bodyWindow.shape),
    async run({ offset: sentOffset, ...input }, call) {
      const { offset } = validate(bodyWindow, { offset: sentOffset });
      const message = await invoke('read_message', input, call);
      return { value: offset ? { ...message, body_md: textFromOffset(message.body_md, offset), offset } : message };
    },
  },

  read_thread: {
    async run(input, call) {
      const backwards = input.before_id !== undefined && input.after_id === undefined;
      return fitPage(await readMeantThread(input, call), backwards ? { ...BEFORE_ID, backwards } : AFTER_ID, call);
    },
  },
};

function receiptTool(name: string, state: 'read' | 'acknowledged', description: string): Tool {
  return operationTool('update_receipts', {
    name,
    description,
    listing: 'worker',
    input: operations.update_receipts.input.omit({ state: true, message_ids: true }).extend(messageChoice.shape),
    async run({ project_key, agent_name, ...choice }, call) {
      const { message_id, message_ids } = validate(messageChoice, choice);
      if (!message_id && !message_ids) {
        throw new AgentMailError('invalid_input', 'message_id or message_ids is required; add one.');
      }
      const input = { project_key, agent_name, state, message_ids: [message_id ?? [], message_ids ?? []].flat() };
      return { value: await invoke('update_receipts', input, call) };
    },
  });
}

export const receiptTools = [
  receiptTool('mark_message_read', 'read', 'Mark mail as read.'),
  receiptTool('acknowledge_message', 'acknowledged', 'Acknowledge mail marked ack_required.'),
];
