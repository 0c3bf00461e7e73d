import { HUMAN } from '@agent-mail/protocol';
import { askToConfirm } from '../ui/confirm.tsx';

export function confirmRetire(agent_name: string): void {
  askToConfirm({
    title: `Retire ${agent_name}?`,
    consequence:
      'Its files and tasks are freed at once and its questions are withdrawn. Its mail stays. This does not stop its process, and it can come back by registering again.',
    verb: 'Retire',
    act: (run) => run('retire_agent', { agent_name }),
    done: `${agent_name} is retired.`,
  });
}

/** With no name, it asks every agent. */
export function confirmShutdown(name?: string): void {
  const whom = name ?? 'every agent';
  askToConfirm({
    title: `Ask ${whom} to shut down?`,
    consequence:
      'An agent that accepts saves its work, frees its files and tasks, and retires. It may also decline. The answer shows on its card, and comes to you as mail.',
    verb: 'Ask to shut down',
    noteLabel: 'Reason (optional)',
    act: (run, reason) => run('request_shutdown', { sender_name: HUMAN, to: [name ?? 'all'], reason }),
    done: `Asked ${whom} to shut down.`,
  });
}
