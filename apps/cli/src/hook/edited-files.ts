import { resolve } from 'node:path';
import { type HookInput, textOf } from './hook-input.ts';

const FILE_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];
const PATCHED_FILE = /^[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$/gm;
/** Codex also takes a patch from a shell command of this shape. */
const PATCH_COMMAND = /^\s*(?:cd\s+(['"]?)([^\n]+?)\1\s*&&\s*)?apply_?patch\s/;

const filesOfPatch = (patch: string) => [...patch.matchAll(PATCHED_FILE)].map(([, file = '']) => file.trim());

/** The absolute paths that a tool call is about to write, delete or move. */
export function editedFiles({ tool, toolInput, directory }: HookInput): string[] {
  if (FILE_TOOLS.includes(tool)) {
    const file = textOf(toolInput.file_path) ?? textOf(toolInput.notebook_path);
    return file ? [resolve(directory, file)] : [];
  }
  const command = [toolInput.command].flat().filter(textOf).join('\n');
  const inShell = tool === 'Bash' ? PATCH_COMMAND.exec(command) : null;
  if (tool !== 'apply_patch' && !inShell) return [];
  return filesOfPatch(command).map((file) => resolve(directory, inShell?.[2] ?? '', file));
}
