type PathErrorCode = 'invalid_pattern' | 'path_outside_project' | 'too_large';

const MAX_QUOTED_LENGTH = 80;

export class PathError extends Error {
  override readonly name = 'PathError';
  readonly code: PathErrorCode;

  /** `problem` continues a sentence that starts with the input, and goes on to say what to do. */
  constructor(code: PathErrorCode, input: string, problem: string) {
    super(`${quote(input)} ${problem}`);
    this.code = code;
  }
}

export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}
