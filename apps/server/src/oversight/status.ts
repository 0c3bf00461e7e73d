import { AGENT_NEWS, AgentMailError, type AgentState, HUMAN, type ValidInput } from '@agent-mail/protocol';
import { activeNow, requireRegisteredAgent, updateAgent } from '../agents/queries.ts';
import { readAgent } from '../agents/read.ts';
import type { AgentRow } from '../agents/tables.ts';
import { insertRows } from '../db/sql.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { presentTimeout } from '../mail/questions.ts';
import { sendSystemMail } from '../mail/system-mail.ts';
import type { Handler } from '../projects/call.ts';
import { renewLeases } from '../tasks/leases.ts';
import { selectOwnedBy } from '../tasks/queries.ts';
import { noteAvailable } from '../tasks/seekers.ts';
import { amendHilQuestion, findHilQuestion, renewHilQuestion, termsIn } from './hil-question.ts';
import { progress } from './tables.ts';

type Report = ValidInput<'report_status'>;

const SUPERVISOR_NEWS: Partial<Record<AgentState, string>> = {
  blocked: AGENT_NEWS.blocked,
  hil: 'is waiting for a person (hil)',
  completed: 'has completed',
  failed: AGENT_NEWS.agent_failed,
};

const needsReason = (state: AgentState) => state === 'blocked' || state === 'hil';

/** The state that a report leaves the agent in, and why. What it does not give stays while the state does. */
function stateAfter(agent: AgentRow, report: Report): Pick<AgentRow, 'state' | 'reason' | 'error'> {
  const state = report.state ?? agent.state;
  const latest = (field: 'reason' | 'error') =>
    report[field]?.trim() ? report[field] : state === agent.state ? agent[field] : null;
  const reason = latest('reason');
  if (state === 'failed') return { state, reason, error: latest('error') };
  if (!needsReason(state)) return { state, reason: null, error: null };
  if (reason === null) {
    throw new AgentMailError(
      'invalid_input',
      `The state ${state} needs a reason. Say in "reason" what you need in order to go on.`,
    );
  }
  if (agent.retired_ts) {
    throw new AgentMailError(
      'forbidden',
      `${agent.name} is retired. Call register_agent with that name before reporting ${state}.`,
    );
  }
  return { state, reason, error: null };
}

function tellSupervisor(
  tx: ProjectWrite,
  { name, state, reason, error, supervisor }: AgentRow,
  report: Report,
): Promise<void> {
  const news = SUPERVISOR_NEWS[state];
  const alreadyAsked = state === 'hil' && supervisor === HUMAN;
  const why = reason ?? report.reason ?? report.error;
  return sendSystemMail(tx, [
    {
      from: name,
      to: news && supervisor && !alreadyAsked ? [supervisor] : [],
      subject: why ? `${name} ${news}: ${why}` : `${name} ${news}`,
      body: [`${name} ${news}.`, { quote: why }, { quote: error === why ? null : error }],
      importance: state === 'completed' ? 'normal' : 'high',
    },
  ]);
}

async function recordProgress(tx: ProjectWrite, agent: AgentRow, { stage, error_type, error }: Report): Promise<void> {
  const [task] = await selectOwnedBy(tx, tx.projectId, agent.name, tx.now);
  const entry = {
    stage: stage || null,
    error_type: error_type || null,
    error: error || null,
    task_id: task?.id ?? null,
  };
  tx.queue(insertRows(progress, [{ agent_id: agent.id, ts: tx.nextTime(), ...entry }]));
}

function emitStatus(tx: ProjectWrite, { name, state, stage }: AgentRow, errorType?: string): void {
  tx.emit('agent.status', name, { state, stage, ...(errorType && { error_type: errorType }) });
}

export const reportStatus: Handler<'report_status'> = (report, call) =>
  call.write(async (tx) => {
    const before = await requireRegisteredAgent(tx, report.agent_name);
    const { state, reason, error } = stateAfter(before, report);
    const terms = termsIn(report, state);
    const moved = state !== before.state || reason !== before.reason;
    const progressed = Boolean(report.stage || report.error_type || report.error);
    const agent = await updateAgent(tx, before.id, {
      ...activeNow(tx),
      state,
      reason,
      error,
      state_ts: moved ? tx.now : undefined,
      stage: report.stage || undefined,
      turn_count: report.turn_count,
    });
    renewLeases(tx, agent);
    if (needsReason(before.state) && !needsReason(state)) noteAvailable(tx, [agent.name]);

    if (progressed) await recordProgress(tx, agent, report);
    if (moved || progressed) emitStatus(tx, agent, report.error_type);
    if (moved) {
      await renewHilQuestion(tx, agent, terms);
      await tellSupervisor(tx, agent, report);
    } else if (terms) await amendHilQuestion(tx, agent, terms);
    const question = state === 'hil' ? await findHilQuestion(tx, agent.name) : undefined;
    return {
      ...(await readAgent(tx, call, agent.name)),
      question_id: question?.message_id,
      ...(question && presentTimeout(question)),
    };
  });

/** Puts an agent whose `hil` question has been closed back to work, with its stale clock and its leases started afresh. */
export async function resumeFromHil(tx: ProjectWrite, agentId: number): Promise<void> {
  const agent = await updateAgent(tx, agentId, {
    ...activeNow(tx),
    state: 'in_progress',
    reason: null,
    state_ts: tx.now,
  });
  renewLeases(tx, agent);
  noteAvailable(tx, [agent.name]);
  emitStatus(tx, agent);
}
