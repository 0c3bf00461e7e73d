import type { Provider, Reading } from './provider.ts';

/** What a turn's output has said so far. */
export class Transcript {
  conversation?: string;
  response?: string;
  error?: string;
  finished = false;
  readonly #read: (line: unknown) => Reading;

  constructor(provider: Provider) {
    this.#read = provider.reader();
  }

  /** Takes the next line. One that is not JSON, such as a notice of an update, says nothing. */
  add(line: string): Reading {
    let json: unknown;
    try {
      json = JSON.parse(line);
    } catch {
      return {};
    }
    const reading = this.#read(json);
    this.conversation = reading.conversation ?? this.conversation;
    this.response = reading.response || (reading.message?.trim() ? reading.message : this.response);
    this.finished = reading.finished ?? this.finished;
    this.error = reading.finished ? undefined : (reading.error ?? this.error);
    return reading;
  }
}
