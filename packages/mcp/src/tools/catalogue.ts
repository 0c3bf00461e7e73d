import { operationEntries } from '@agent-mail/protocol';
import { furtherTools } from '../existing-callers/further-tools.ts';
import { macroTools } from '../existing-callers/macros.ts';
import { sendParticulars } from '../existing-callers/sends.ts';
import type { Tool } from '../tool.ts';
import { mailParticulars, receiptTools } from './mail.ts';
import { operationTool, type ParticularsByOperation } from './operation-tool.ts';
import { reservationParticulars } from './reservations.ts';
import { taskParticulars } from './tasks.ts';
import { teamParticulars } from './team.ts';

const particulars: ParticularsByOperation = {
  ...teamParticulars,
  ...mailParticulars,
  ...reservationParticulars,
  ...taskParticulars,
};

const operationTools = operationEntries.flatMap(([name, { tool }]) => {
  if (name === 'update_receipts') return receiptTools;
  return tool === 'none' ? [] : [operationTool(name, { ...particulars[name], ...sendParticulars[name] })];
});

export const tools: Tool[] = [...operationTools, ...macroTools, ...furtherTools];

export const toolsByName = new Map(tools.map((tool) => [tool.name, tool]));
