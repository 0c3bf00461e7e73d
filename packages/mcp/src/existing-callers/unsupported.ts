/** Tools that existing callers try and this server lacks, with what to use instead. */
const INSTEAD = new Map([
  ['check_commit_conflicts', 'Run "agent-mail guard", or call check_file_reservations with the files.'],
  ['install_precommit_guard', 'Run "agent-mail setup" in the repository.'],
  ['macro_contact_handshake', 'Call send_message: it needs no introduction.'],
  ['list_acks_overdue', 'Call list_acks_pending, and compare created_ts.'],
  ['inbox_status', 'Call whois, which gives unread_count.'],
  ['agent_dependencies', 'Call whois for what one holds, or run "agent-mail waits" for who waits on whom.'],
  ['delete_agent', 'Call retire_agent.'],
  ['purge_deleted_agents', 'Call retire_agent: list_agents then leaves that one out.'],
]);

/** It never says "not found": beside the word "agent", that makes one caller register again. */
export function explainUnsupported(name: string): string | undefined {
  return INSTEAD.has(name) ? `${name} is not supported. ${INSTEAD.get(name)}` : undefined;
}
