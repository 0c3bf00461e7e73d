import type { OperationName, ValidInput } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { createToken, listTokens, readScope, revokeToken } from './access/tokens.ts';
import { listAgents } from './agents/read.ts';
import { registerAgent } from './agents/register.ts';
import { releaseCommittedFiles } from './checkouts/committed-files.ts';
import { reportChangedFiles } from './checkouts/held-elsewhere.ts';
import { listCheckouts, readScanTargets } from './checkouts/read.ts';
import { releaseReservations } from './checkouts/release.ts';
import { reportCheckouts } from './checkouts/report.ts';
import { checkAndAdvise, reserveAndAdvise } from './checkouts/reserving.ts';
import { projectLogs } from './events/tables.ts';
import { version } from './installation.ts';
import { fetchInbox, listAcksPending, readMailNotice } from './mail/inbox.ts';
import { updateReceipts } from './mail/receipts.ts';
import { replyMessage } from './mail/reply.ts';
import { searchMessages } from './mail/search/search.ts';
import { sendMessage } from './mail/send.ts';
import { summarizeThread } from './mail/summary/summarize.ts';
import { countThreadMessages, listThreads, readMessage, readThread } from './mail/threads.ts';
import { readNotifications, sendTestNotification } from './notifications/notifier.ts';
import { releaseEditedFiles } from './oversight/edited-files.ts';
import { listProjectsWithCounts } from './oversight/needs-you.ts';
import { projectStatus } from './oversight/project-status.ts';
import { answerQuestion, askQuestion } from './oversight/questions.ts';
import { readEvents } from './oversight/read-events.ts';
import { retireAgent } from './oversight/retire.ts';
import { revokeReservation } from './oversight/revoke.ts';
import { endSession } from './oversight/session-end.ts';
import { acknowledgeShutdown, listShutdowns, requestShutdown } from './oversight/shutdown.ts';
import { reportStatus } from './oversight/status.ts';
import { listWaits } from './oversight/waits.ts';
import { whois } from './oversight/whois.ts';
import { withdrawRequest } from './oversight/withdraw.ts';
import type { Handler, ServerHandler } from './projects/call.ts';
import { ensureProject } from './projects/ensure.ts';
import { readProject } from './projects/read.ts';
import { readReport } from './report/report.ts';
import { reserveEditedFiles } from './reservations/automatic.ts';
import { acquireLock, releaseLock, renewLock } from './reservations/locks.ts';
import { renewReservations } from './reservations/own.ts';
import { previewReservation } from './reservations/preview.ts';
import { listReservations } from './reservations/read.ts';
import type { Services } from './services.ts';
import { claimTask } from './tasks/claim.ts';
import { createTask } from './tasks/create.ts';
import { createTasks } from './tasks/create-many.ts';
import { updateTask } from './tasks/edit.ts';
import { finishTask } from './tasks/finish.ts';
import { listTasks, readTask } from './tasks/read.ts';
import { reviewTask } from './tasks/review.ts';
import { deleteProject } from './upkeep/delete-project.ts';
import { pruneHistory } from './upkeep/prune/prune.ts';
import { redactMessage } from './upkeep/redact/redact.ts';
import { redactTask } from './upkeep/redact/task.ts';

/** The operations whose `project_key` is required, and must name a project that exists. */
type InProject = Exclude<
  { [Name in OperationName]: ValidInput<Name> extends { project_key: string } ? Name : never }[OperationName],
  'register_agent'
>;

/** The operations that have no project, or may create theirs. */
export const serverHandlers: { [Name in Exclude<OperationName, InProject>]: ServerHandler<Name, Services> } = {
  async health_check(_input, { db }) {
    // It changes nothing, but a read-only database refuses it.
    await db.query(sql`update ${projectLogs} set cursor = cursor where false`);
    return { status: 'ok', version, engine: db.engine.name };
  },
  liveness_check: async () => ({ status: 'alive' }),
  ensure_project: ensureProject,
  list_projects: listProjectsWithCounts,
  register_agent: registerAgent,
  read_notifications: readNotifications,
  send_test_notification: sendTestNotification,
  create_token: createToken,
  list_tokens: listTokens,
  read_scope: readScope,
  revoke_token: revokeToken,
};

/** The operations on a project that exists. The compiler holds both tables to the declarations. */
export const projectHandlers: { [Name in InProject]: Handler<Name, Services> } = {
  read_project: readProject,
  list_agents: listAgents,
  whois,
  retire_agent: retireAgent,
  send_message: sendMessage,
  reply_message: replyMessage,
  fetch_inbox: fetchInbox,
  list_acks_pending: listAcksPending,
  read_mail_notice: readMailNotice,
  update_receipts: updateReceipts,
  read_message: readMessage,
  search_messages: searchMessages,
  list_threads: listThreads,
  read_thread: readThread,
  count_thread_messages: countThreadMessages,
  summarize_thread: summarizeThread,
  file_reservation_paths: reserveAndAdvise,
  renew_file_reservations: renewReservations,
  release_file_reservations: releaseReservations,
  force_release_file_reservation: revokeReservation,
  list_file_reservations: listReservations,
  check_file_reservations: checkAndAdvise,
  preview_reservation: previewReservation,
  report_changed_files: reportChangedFiles,
  reserve_edited_files: reserveEditedFiles,
  release_edited_files: releaseEditedFiles,
  release_committed_files: releaseCommittedFiles,
  acquire_lock: acquireLock,
  renew_lock: renewLock,
  release_lock: releaseLock,
  withdraw_request: withdrawRequest,
  list_waits: listWaits,
  end_session: endSession,
  report_checkouts: reportCheckouts,
  read_scan_targets: readScanTargets,
  list_checkouts: listCheckouts,
  create_task: createTask,
  create_tasks: createTasks,
  list_tasks: listTasks,
  read_task: readTask,
  update_task: updateTask,
  claim_task: claimTask,
  finish_task: finishTask,
  review_task: reviewTask,
  report_status: reportStatus,
  ask_question: askQuestion,
  answer_question: answerQuestion,
  request_shutdown: requestShutdown,
  list_shutdowns: listShutdowns,
  acknowledge_shutdown: acknowledgeShutdown,
  read_events: readEvents,
  project_status: projectStatus,
  read_report: readReport,
  redact_message: redactMessage,
  redact_task: redactTask,
  prune_history: pruneHistory,
  delete_project: deleteProject,
};
