/** The address to give a host. */
export const mcpUrl = (url: string) => `${url}/mcp?results=brief`;

/** The command that connects Claude Code to a server. With `auth`, the shell's AGENT_MAIL_TOKEN is its token. */
export function connectCommand(url: string, auth: boolean): string {
  const header = auth ? ' --header "Authorization: Bearer $AGENT_MAIL_TOKEN"' : '';
  return `claude mcp add --transport http agent-mail "${mcpUrl(url)}"${header}`;
}
