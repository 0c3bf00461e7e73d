import { readFileSync, renameSync, writeFileSync } from 'node:fs';

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Writes a synced draft beside `path`, for the caller to move into place. */
export function writeDraft(path: string, text: string): string {
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, text, { flush: true });
  return draft;
}

/** A reader sees the old text or the new, also after a crash. */
export function replaceFile(path: string, text: string): void {
  renameSync(writeDraft(path, text), path);
}
