import { operationEntries } from '@agent-mail/protocol';
import { buildSlotTools } from '../existing-callers/build-slots.ts';
import { expiringOverrides } from '../existing-callers/expiring.ts';
import { furtherTools } from '../existing-callers/further-tools.ts';
import { macroTools } from '../existing-callers/macros.ts';
import { sendOverrides } from '../existing-callers/sends.ts';
import type { Tool } from '../tool.ts';
import { lockTool } from './lock.ts';
import { mailOverrides, receiptTools } from './mail.ts';
import { type OverridesByOperation, operationTool } from './operation-tool.ts';
import { planOverrides } from './plans.ts';
import { reservationOverrides } from './reservations.ts';
import { taskOverrides } from './tasks.ts';
import { teamOverrides } from './team.ts';

const overrides: OverridesByOperation = {
  ...teamOverrides,
  ...mailOverrides,
  ...reservationOverrides,
  ...taskOverrides,
  ...planOverrides,
  ...expiringOverrides,
};

const operationTools = operationEntries.flatMap(([name, { tool }]) => {
  if (name === 'update_receipts') return receiptTools;
  return tool === 'none' ? [] : [operationTool(name, { ...overrides[name], ...sendOverrides[name] })];
});

export const tools: Tool[] = [...operationTools, lockTool, ...macroTools, ...furtherTools, ...buildSlotTools];

export const toolsByName = new Map(tools.map((tool) => [tool.name, tool]));
