export interface Finding {
  check: string;
  /** A warning is something that is not set up; a failure is something that is, and does not work. */
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  fix?: string;
}
