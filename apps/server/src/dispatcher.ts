import type { CallOptions } from '@agent-mail/client';
import {
  AgentMailError,
  fields,
  nameKey,
  type Operation,
  type OperationName,
  operations,
  validate,
} from '@agent-mail/protocol';
import * as z from 'zod';
import type { Call, OpenCall, Services } from './call.ts';
import { digest } from './digest.ts';
import { waitFor } from './events/wait.ts';
import { openHandlers, projectHandlers } from './handlers.ts';
import type { Log } from './log.ts';
import { Activity } from './oversight/activity.ts';
import type { ProjectRef } from './projects/finder.ts';
import { type Retry, runOnce } from './projects/idempotency.ts';
import { findClaim } from './tasks/finish.ts';

type Input = Record<string, unknown>;
type AnyHandler<Context> = (input: never, call: Context) => Promise<unknown>;

const OPEN_HANDLERS: Partial<Record<OperationName, AnyHandler<OpenCall>>> = openHandlers;
const PROJECT_HANDLERS: Partial<Record<OperationName, AnyHandler<Call>>> = projectHandlers;

const Options = z.object({
  'Idempotency-Key': fields.label.optional(),
  'Agent-Mail-Actor': fields.agentName.optional(),
});

/** Two calls are the same whichever key names the project, however the actor is spelled and however long they wait. */
function retryOf(name: OperationName, input: Input, project: ProjectRef, key: string): Retry {
  const { actor = 'claim_token' }: Operation = operations[name];
  const { project_key: _project, human_key: _key, wait_seconds: _wait, [actor]: actorName, ...rest } = input;
  return {
    key: digest([name, nameKey(String(actorName ?? '')), key]),
    input_digest: digest([rest, 'paths' in rest ? project.location.subfolder : '']),
  };
}

/** The one way into the service. REST and the built-in MCP adapter both come through here, past the same checks. */
export class Dispatcher {
  readonly #services: Services;
  readonly #activity: Activity;
  readonly #log: Log;

  constructor(services: Services, log: Log) {
    this.#services = services;
    this.#activity = new Activity(services);
    this.#log = log;
  }

  /** Rejects with nothing but an `AgentMailError`. */
  async dispatch(name: OperationName, raw: Input, options: CallOptions = {}): Promise<unknown> {
    try {
      return await this.#run(name, await this.#validate(name, raw, options), options);
    } catch (error) {
      if (error instanceof AgentMailError && error.code !== 'unavailable') throw error;
      this.#log.error({ err: error, operation: name }, 'A call failed');
      if (error instanceof AgentMailError) throw error;
      throw new AgentMailError('internal', `The server failed in ${name}; its log has the cause. Please report it.`);
    }
  }

  async #validate(name: OperationName, raw: Input, { idempotencyKey, actor }: CallOptions): Promise<Input> {
    const operation: Operation = operations[name];
    try {
      if (idempotencyKey !== undefined || actor !== undefined) {
        validate(Options, { 'Idempotency-Key': idempotencyKey, 'Agent-Mail-Actor': actor });
      }
      return validate(operation.input, raw);
    } catch (error) {
      // A malformed write still shows that its agent is alive.
      const key = fields.projectKey.safeParse(raw.project_key).data;
      const writer = fields.agentName.safeParse(operation.effect === 'write' && raw[operation.actor ?? '']).data;
      const project = key && writer && (await this.#services.projects.require(key).catch(() => undefined));
      if (project && writer) await this.#activity.note(project.id, writer);
      throw error;
    }
  }

  async #run(name: OperationName, input: Input, options: CallOptions): Promise<unknown> {
    const openHandler = OPEN_HANDLERS[name];
    if (openHandler) {
      return openHandler(input as never, {
        ...this.#services,
        enter: (project) => this.#enter(name, input, project, options),
      });
    }

    const project = await this.#services.projects.require(input.project_key as string);
    const actor = await this.#actorOf(name, input, project, options);
    if (actor) await this.#activity.note(project.id, actor);
    return PROJECT_HANDLERS[name]?.(input as never, this.#enter(name, input, project, options, actor));
  }

  async #actorOf(
    name: OperationName,
    input: Input,
    project: ProjectRef,
    options: CallOptions,
  ): Promise<string | undefined> {
    const operation: Operation = operations[name];
    if (operation.effect === 'read') return options.actor;
    if (name !== 'finish_task') return input[operation.actor ?? ''] as string | undefined;
    return (await findClaim(this.#services.db, project.id, input.task_id as number, input.claim_token as string))
      ?.agent_name;
  }

  #enter(name: OperationName, input: Input, project: ProjectRef, options: CallOptions, actor?: string): Call {
    const { writer, feed } = this.#services;
    const { idempotencyKey, signal } = options;
    const retry = idempotencyKey === undefined ? undefined : retryOf(name, input, project, idempotencyKey);
    return {
      ...this.#services,
      project,
      retry,
      write: (work, checkReplay) =>
        writer.write(project.id, retry ? (tx) => runOnce(tx, retry, work, checkReplay) : work),
      wait: async (wait) => {
        const result = await waitFor(feed, project.id, signal, wait);
        // An agent that is still there when its wait ends has not been silent.
        if (actor && wait.seconds > 0 && !signal?.aborted) await this.#activity.note(project.id, actor).catch(() => {});
        return result;
      },
    };
  }
}
