import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { realPath } from '@agent-mail/checkout';
import { AgentMailError, quote } from '@agent-mail/protocol';

export function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Both are real paths. */
export function isAllowed(path: string, allowed: string[]): boolean {
  return allowed.some((root) => path === root || path.startsWith(root.endsWith('/') ? root : `${root}/`));
}

/** The real path of a workspace, or the reason why the runner will not work there. */
export async function requireAllowed(workspace: string, allowed: string[]): Promise<string> {
  if (!isAbsolute(workspace)) {
    throw new AgentMailError('invalid_input', `The workspace ${quote(workspace)} is relative. Give its absolute path.`);
  }
  const real = await realPath(workspace);
  if (!isAllowed(real, allowed)) {
    const resolved = real === workspace ? '' : `, which is ${quote(real)},`;
    throw new AgentMailError(
      'forbidden',
      `The workspace ${quote(workspace)}${resolved} is not allowed. This runner works only under ${allowed.join(', ')}. ` +
        'Choose a directory there, or ask the person to add it with --allow.',
    );
  }
  if (!isDirectory(real)) {
    throw new AgentMailError('not_found', `The workspace ${quote(workspace)} is no directory. Check the path.`);
  }
  return real;
}
