/** Keeps the rule that an agent is in `hil` exactly while its question to the person is open. */
import { isDeepStrictEqual } from 'node:util';
import { AgentMailError, type AgentState, HUMAN, type ValidInput } from '@agent-mail/protocol';
import { requireAgent } from '../agents/queries.ts';
import type { AgentRow } from '../agents/tables.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { requireMessage } from '../mail/messages.ts';
import { closeQuestion, postQuestion, selectOpenQuestionsOf, type Timeout, timeoutIn } from '../mail/questions.ts';
import type { QuestionRow } from '../mail/tables.ts';

/** What a question has beside its words. */
interface Terms {
  options?: string[];
  timeout?: Timeout;
}

export async function findHilQuestion(tx: ProjectWrite, agentName: string): Promise<QuestionRow | undefined> {
  return (await selectOpenQuestionsOf(tx, agentName)).find(({ hil }) => hil);
}

/** The terms that a report gives, if any. `state` is the one that it leaves the agent in. */
export function termsIn(report: ValidInput<'report_status'>, state: AgentState): Terms | undefined {
  const timeout = timeoutIn(report);
  // Models fill in an empty list for what they do not use.
  const options = report.options?.length ? report.options : undefined;
  if (!options && !timeout) return undefined;
  if (state === 'hil') return { ...(options && { options }), ...(timeout && { timeout }) };
  throw new AgentMailError(
    'invalid_input',
    `options, timeout_seconds and default_answer are for the state hil, and this report's is ${state}. Report hil, use ask_question, or leave them out.`,
  );
}

async function termsOf(tx: ProjectWrite, question: QuestionRow): Promise<Terms> {
  const { options } = await requireMessage(tx, tx.projectId, question.message_id);
  const { timeout_seconds, default_answer } = question;
  return { options, timeout: timeout_seconds && default_answer ? { timeout_seconds, default_answer } : undefined };
}

async function replaceQuestion(tx: ProjectWrite, agent: AgentRow, open: QuestionRow | undefined, terms: Terms) {
  if (open) closeQuestion(tx, open, 'withdrawn');
  if (agent.state !== 'hil') return;
  const human = await requireAgent(tx, tx.projectId, HUMAN);
  const reason = agent.reason ?? '';
  const draft = { from: agent.name, to: [human], body_md: reason, quoted_texts: [reason.trim()] };
  await postQuestion(tx, { ...draft, options: terms.options }, { hil: true, timeout: terms.timeout });
}

/** After a change of state or reason. Earlier terms are not kept: a default may be unsafe for other words. */
export async function renewHilQuestion(tx: ProjectWrite, agent: AgentRow, terms: Terms = {}): Promise<void> {
  await replaceQuestion(tx, agent, await findHilQuestion(tx, agent.name), terms);
}

/** For the same reason. A report that only repeats the terms leaves the question, and its clock, alone. */
export async function amendHilQuestion(tx: ProjectWrite, agent: AgentRow, terms: Terms): Promise<void> {
  const open = await findHilQuestion(tx, agent.name);
  const earlier = open && (await termsOf(tx, open));
  const amended = { ...earlier, ...terms };
  if (!isDeepStrictEqual(amended, earlier)) await replaceQuestion(tx, agent, open, amended);
}
