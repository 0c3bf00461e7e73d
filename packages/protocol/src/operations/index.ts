import type * as z from 'zod';
import type { Operation } from '../operation.ts';
import { agentOperations } from './agents.ts';
import { checkoutOperations } from './checkouts.ts';
import { mailOperations } from './mail.ts';
import { notificationOperations } from './notifications.ts';
import { oversightOperations } from './oversight.ts';
import { planOperations } from './plans.ts';
import { projectOperations } from './projects.ts';
import { queueOperations } from './queue.ts';
import { reportOperations } from './report.ts';
import { reservationOperations } from './reservations.ts';
import { taskOperations } from './tasks.ts';
import { tokenOperations } from './tokens.ts';
import { upkeepOperations } from './upkeep.ts';

export { NewTask } from './plans.ts';
export { Decision, ReportedAttempt, ReportedTask, ReportedWait, type ReportFacts } from './report.ts';
export {
  EXPORT_MEDIA_TYPE,
  EXPORT_PATH,
  ExportInput,
  HistoryCounts,
  IMPORT_PATH,
  ImportResult,
  REDACTED,
} from './upkeep.ts';

/** The table of operations. Routes, OpenAPI, the client and the MCP tools all come from it. */
export const operations = {
  ...projectOperations,
  ...agentOperations,
  ...mailOperations,
  ...reservationOperations,
  ...queueOperations,
  ...checkoutOperations,
  ...taskOperations,
  ...planOperations,
  ...oversightOperations,
  ...reportOperations,
  ...notificationOperations,
  ...tokenOperations,
  ...upkeepOperations,
};

export type OperationName = keyof typeof operations;
/** What a caller passes. */
export type Input<Name extends OperationName> = z.input<(typeof operations)[Name]['input']>;
/** The same after validation, with defaults filled in. */
export type ValidInput<Name extends OperationName> = z.output<(typeof operations)[Name]['input']>;
export type Output<Name extends OperationName> = z.output<(typeof operations)[Name]['output']>;

export const operationEntries = Object.entries(operations) as [OperationName, Operation][];
