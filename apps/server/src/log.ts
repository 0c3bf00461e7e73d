/** The part of a pino logger that background work needs. */
export interface Log {
  warn(facts: object, message: string): void;
  error(facts: object, message: string): void;
}
