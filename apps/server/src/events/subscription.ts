import { AgentMailError, type ProjectEvent } from '@agent-mail/protocol';

/** Remembers that an event of interest has come, so that one between a query and the next wait is not missed. */
export class Subscription {
  readonly wakesOn: (event: ProjectEvent) => boolean;
  readonly close: () => void;
  #woken = false;
  #projectDeleted = false;
  #resume?: () => void;

  constructor(wakesOn: (event: ProjectEvent) => boolean, close: () => void) {
    this.wakesOn = wakesOn;
    this.close = close;
  }

  wake = (): void => {
    this.#woken = true;
    this.#resume?.();
  };

  /** Makes `next` reject, since no event can come any more. */
  endAsDeleted(): void {
    this.#projectDeleted = true;
    this.wake();
  }

  /** Resolves at the next wake-up, or at once if there has been one since the last call. */
  async next(): Promise<void> {
    if (!this.#woken) {
      await new Promise<void>((resolve) => {
        this.#resume = resolve;
      });
    }
    this.#woken = false;
    this.#resume = undefined;
    if (this.#projectDeleted) throw new AgentMailError('project_not_found', 'The project has been deleted.');
  }
}
