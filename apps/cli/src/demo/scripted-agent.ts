import type { Client } from '@agent-mail/client';
import {
  AgentMailError,
  HUMAN,
  type InboxMessage,
  type Input,
  type OperationName,
  type Output,
} from '@agent-mail/protocol';
import { CLONE, type Worktree } from './worktrees.ts';

const CANNED_REPLY = 'I got your message. I am a scripted demo agent, so this is all that I can say to it.';
const WAIT_SECONDS = 30;

/** One member of the demo's team. It does all that it does through the public API, as a real agent would. */
export class ScriptedAgent {
  private claim?: { task_id: number; claim_token: string };
  /** The commit that it hands over, once it has made one. */
  private head?: string;

  constructor(
    private readonly client: Client,
    private readonly project_key: string,
    readonly name: string,
    private readonly worktree: Worktree,
    private readonly signal: AbortSignal,
  ) {}

  call<Name extends OperationName>(name: Name, input: Omit<Input<Name>, 'project_key'>): Promise<Output<Name>> {
    const { path, branch } = this.worktree.start;
    const checkout = { clone: CLONE, path, branch, head: this.head };
    const options = { signal: this.signal, actor: this.name, checkout };
    return this.client.call(name, { project_key: this.project_key, ...input }, options) as Promise<Output<Name>>;
  }

  send(message: Omit<Input<'send_message'>, 'project_key' | 'sender_name'>) {
    return this.call('send_message', { sender_name: this.name, ...message });
  }

  report(status: Omit<Input<'report_status'>, 'project_key' | 'agent_name'>) {
    return this.call('report_status', { agent_name: this.name, ...status });
  }

  reserve(paths: string[], reason: string, more: { exclusive?: boolean; notify?: boolean } = {}) {
    return this.call('file_reservation_paths', { agent_name: this.name, paths, reason, ...more });
  }

  release(note?: string) {
    return this.call('release_file_reservations', { agent_name: this.name, note });
  }

  reportCheckouts(found: Pick<Input<'report_checkouts'>, 'checkouts' | 'compared' | 'conflicts'>) {
    return this.call('report_checkouts', { clone: CLONE, looked_ts: new Date().toISOString(), ...found });
  }

  private async commit(): Promise<void> {
    const { start, end } = this.worktree;
    this.head = end?.head;
    await this.reportCheckouts({ checkouts: [{ ...start, ...end, uncommitted: [] }] });
  }

  async start(task_id: number, stage: string): Promise<void> {
    const { claim_token } = await this.call('claim_task', { agent_name: this.name, task_id });
    this.claim = claim_token ? { task_id, claim_token } : undefined;
    await this.report({ state: 'in_progress', stage });
  }

  async finish(result: string, evidence: Record<string, unknown>): Promise<void> {
    await this.commit();
    if (this.claim) await this.call('finish_task', { ...this.claim, status: 'completed', result, evidence });
    await this.release();
    await this.report({ state: 'completed', stage: 'done' });
  }

  /** Asks the person, and waits for as long as the answer takes. Retiring the agent withdraws the question. */
  async ask(question: string, options: string[], thread_id: string): Promise<string> {
    let { cursor: after } = await this.call('project_status', {});
    const { id } = await this.call('ask_question', { sender_name: this.name, question, options, thread_id });
    for (;;) {
      const wait = { after, types: ['question.*'], wait_seconds: WAIT_SECONDS };
      after = (await this.call('read_events', wait)).next_cursor;
      const state = (await this.call('read_message', { message_id: id })).question;
      if (state?.status === 'open') continue;
      if (!state?.answer_message_id) throw new AgentMailError('already_answered', 'The question was withdrawn.');
      return (await this.call('read_message', { message_id: state.answer_message_id })).body_md;
    }
  }

  /** Waits for unread mail and deals with it. */
  async handleMail(): Promise<void> {
    const agent_name = this.name;
    const { items } = await this.call('fetch_inbox', { agent_name, unread_only: true, wait_seconds: WAIT_SECONDS });
    for (const message of items.reverse()) {
      const state = message.ack_required ? 'acknowledged' : 'read';
      await this.call('update_receipts', { agent_name, message_ids: [message.id], state });
      await this.respondTo(message).catch((error) => {
        // A retired agent, for one, is refused some of this.
        if (!(error instanceof AgentMailError) || error.status >= 500) throw error;
      });
    }
  }

  private async respondTo({ id, kind, from }: InboxMessage): Promise<void> {
    if (kind === 'shutdown') await this.call('acknowledge_shutdown', { agent_name: this.name });
    else if (kind === 'note' && from === HUMAN)
      await this.call('reply_message', { sender_name: this.name, message_id: id, body_md: CANNED_REPLY });
  }
}
