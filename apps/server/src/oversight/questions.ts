import { AgentMailError, HUMAN, type Message, quote } from '@agent-mail/protocol';
import { requireAgent, requireWorkingAgent } from '../agents/queries.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { MoreToDo } from '../events/steps.ts';
import { loadAndResolveAddresses } from '../mail/addressing.ts';
import { requireMessage } from '../mail/messages.ts';
import { postMessage } from '../mail/post.ts';
import { closeQuestion, findQuestion, postQuestion, timeoutIn } from '../mail/questions.ts';
import { acknowledgeIfReceived } from '../mail/receipts.ts';
import { replySubject } from '../mail/reply.ts';
import type { QuestionRow } from '../mail/tables.ts';
import type { Handler } from '../projects/call.ts';
import { giveDefault, hasRunOut } from './default-answers.ts';
import { resumeFromHil } from './status.ts';

export const askQuestion: Handler<'ask_question'> = (input, call) =>
  call.write(async (tx) => {
    await requireWorkingAgent(tx, input.sender_name);
    const addresses = { to: input.to?.length ? input.to : [HUMAN] };
    const { from, to, warnings } = await loadAndResolveAddresses(tx, input.sender_name, addresses, call.staleSeconds);
    if (to.length === 0)
      throw new AgentMailError('invalid_input', 'The project has no other agent to ask. Ask "human" instead.');
    const draft = { from, to, body_md: input.question, options: input.options, thread_id: input.thread_id };
    const message = await postQuestion(tx, draft, { hil: false, timeout: timeoutIn(input) });
    return { ...message, question_id: message.id, warnings };
  });

function tooLateError({ message_id, asker, default_answer, answer_message_id }: QuestionRow): AgentMailError {
  return new AgentMailError(
    'already_answered',
    `Time ran out on question ${message_id}, and ${asker} was given its default answer: ${quote(default_answer ?? '')}. Your answer was not sent. Send it with reply_message if it still matters.`,
    { answer_message_id, defaulted: true },
  );
}

/** The answer that stands, if it is the one being given again. */
async function repeatedAnswer(
  tx: ProjectWrite,
  { message_id, status, answer_message_id }: QuestionRow,
  text: string,
): Promise<Message> {
  const first = answer_message_id === null ? undefined : await requireMessage(tx, tx.projectId, answer_message_id);
  if (first?.body_md === text) return first;
  const how = status === 'answered' && first ? `answered by ${first.from}: ${quote(first.body_md)}` : 'withdrawn';
  throw new AgentMailError(
    'already_answered',
    `Question ${message_id} was already ${how}. Use reply_message to add to it.`,
    {
      answer_message_id,
    },
  );
}

export const answerQuestion: Handler<'answer_question'> = (input, call) =>
  call.write(async (tx) => {
    const [{ name }, asked, question] = await Promise.all([
      requireAgent(tx, tx.projectId, input.sender_name),
      requireMessage(tx, tx.projectId, input.question_id),
      findQuestion(tx, tx.projectId, input.question_id),
    ]);
    if (!question)
      throw new AgentMailError('message_not_found', `Message ${asked.id} is no question. Use reply_message for it.`);
    const withdraws = name === question.asker;
    if (!withdraws && !asked.to.includes(name)) {
      throw new AgentMailError(
        'forbidden',
        `Question ${asked.id} was put to ${asked.to.slice(0, 10).join(', ')}, not to ${name}. Use reply_message to comment.`,
      );
    }
    if (hasRunOut(question, tx.now)) {
      // The default must commit, which it would not along with the refusal.
      await giveDefault(tx, question);
      throw new MoreToDo();
    }
    if (question.status === 'defaulted') throw tooLateError(question);
    if (question.status !== 'open') return repeatedAnswer(tx, question, input.answer);

    const addresses = { to: withdraws ? asked.to : [question.asker] };
    const { to } = await loadAndResolveAddresses(tx, name, addresses, call.staleSeconds);
    await acknowledgeIfReceived(tx, name, asked.id);
    const answer = await postMessage(tx, {
      from: name,
      to,
      kind: 'answer',
      subject: replySubject(asked.subject),
      body_md: input.answer,
      importance: withdraws ? 'normal' : 'high',
      thread_id: asked.thread_id,
      reply_to: asked.id,
    });
    closeQuestion(tx, question, withdraws ? 'withdrawn' : 'answered', answer);
    if (question.hil) await resumeFromHil(tx, (await requireAgent(tx, tx.projectId, question.asker)).id);
    return answer;
  });
