export const ERROR_STATUS = {
  invalid_input: 400,
  invalid_pattern: 400,
  path_outside_project: 400,
  unauthorized: 401,
  forbidden: 403,
  project_not_found: 404,
  agent_not_found: 404,
  message_not_found: 404,
  reservation_not_found: 404,
  task_not_found: 404,
  not_found: 404,
  reservation_conflict: 409,
  claim_conflict: 409,
  task_blocked: 409,
  task_changed: 409,
  key_taken: 409,
  lease_expired: 409,
  already_finished: 409,
  already_answered: 409,
  idempotency_mismatch: 409,
  cursor_expired: 410,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** The body of an `application/problem+json` answer. */
export interface Problem {
  status: number;
  code: ErrorCode;
  detail: string;
  [fact: string]: unknown;
}

/** A refusal. The message names the cause and the next step; `facts` are the same for programs. */
export class AgentMailError extends Error {
  override readonly name = 'AgentMailError';
  readonly code: ErrorCode;
  readonly status: number;
  readonly facts: Readonly<Record<string, unknown>>;

  constructor(code: ErrorCode, detail: string, facts: Record<string, unknown> = {}, options?: ErrorOptions) {
    super(detail, options);
    this.code = code;
    // A newer server may send a code that this catalogue lacks.
    this.status = ERROR_STATUS[code] ?? 500;
    this.facts = facts;
  }

  toProblem(): Problem {
    return { status: this.status, code: this.code, detail: this.message, ...this.facts };
  }
}
