import type { CallOptions } from '@agent-mail/client';
import { AgentMailError, fields, type Operation, type OperationName, operations, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import type { Caller } from './access/caller.ts';
import { visibleProject } from './access/project-access.ts';
import type { Call, OpenCall, Services } from './call.ts';
import { type Wait, waitFor } from './events/wait.ts';
import { openHandlers, projectHandlers } from './handlers.ts';
import type { Log } from './log.ts';
import { overloaded } from './overload.ts';
import { Activity } from './oversight/activity.ts';
import type { ProjectRef } from './projects/finder.ts';
import { retryOf, runOnce } from './projects/idempotency.ts';
import { findClaim } from './tasks/finish.ts';
import type { CallObserver } from './telemetry/metrics.ts';

type Input = Record<string, unknown>;
type AnyHandler<Context> = (input: never, call: Context) => Promise<unknown>;

/** Where a call comes from. */
export interface Origin {
  caller: Caller;
  log: Log;
}

interface Request extends CallOptions {
  name: OperationName;
  operation: Operation;
  input: Input;
  caller: Caller;
}

const OPEN_HANDLERS: Partial<Record<OperationName, AnyHandler<OpenCall>>> = openHandlers;
const PROJECT_HANDLERS: Partial<Record<OperationName, AnyHandler<Call>>> = projectHandlers;

const Headers = z.object({
  'Idempotency-Key': fields.label.optional(),
  'Agent-Mail-Actor': fields.agentName.optional(),
});

/** The one way into the service. REST and the built-in MCP adapter both come through here, past the same checks. */
export class Dispatcher {
  readonly #services: Services;
  readonly #activity: Activity;
  readonly #observe: CallObserver;
  #waiters = 0;

  constructor(services: Services, observe: CallObserver) {
    this.#services = services;
    this.#activity = new Activity(services);
    this.#observe = observe;
  }

  /** Rejects with nothing but an `AgentMailError`. */
  async dispatch(
    { caller, log }: Origin,
    name: OperationName,
    raw: Input,
    options: CallOptions = {},
  ): Promise<unknown> {
    const startedAt = performance.now();
    let outcome = 'ok';
    try {
      const request: Request = { name, operation: operations[name], input: raw, caller, ...options };
      caller.requireAccess(request.operation.access, `call ${name}`);
      request.input = await this.#validate(request);
      return await this.#run(request);
    } catch (error) {
      const refusal =
        error instanceof AgentMailError
          ? error
          : new AgentMailError(
              'internal',
              `The server failed in ${name}; its log has the cause. Please report it.`,
              {},
              { cause: error },
            );
      if (refusal.cause) log.error({ err: refusal.cause, operation: name }, 'A call failed');
      outcome = refusal.code;
      throw refusal;
    } finally {
      this.#observe(name, outcome, (performance.now() - startedAt) / 1000);
    }
  }

  async #validate({ operation, input, caller, idempotencyKey, actor }: Request): Promise<Input> {
    try {
      if (idempotencyKey !== undefined || actor !== undefined) {
        validate(Headers, { 'Idempotency-Key': idempotencyKey, 'Agent-Mail-Actor': actor });
      }
      return validate(operation.input, input);
    } catch (error) {
      // A malformed write still shows that its agent is alive.
      const key = fields.projectKey.safeParse(input.project_key).data;
      const writer = fields.agentName.safeParse(operation.effect === 'write' && input[operation.actor ?? '']).data;
      if (key && writer && caller.mayActAs(writer)) {
        await visibleProject(this.#services.projects, caller, key).then(
          ({ id }) => this.#activity.note(id, writer),
          () => {},
        );
      }
      throw error;
    }
  }

  async #run(request: Request): Promise<unknown> {
    const { name, operation, input, caller } = request;
    const key = (input.project_key ?? input.human_key) as string | undefined;
    if (operation.effect === 'write' && operation.actor)
      caller.requireActingAs(input[operation.actor] as string | undefined);

    const openHandler = OPEN_HANDLERS[name];
    if (openHandler) {
      // Only an admin may go on without the project, and so create it.
      if (key !== undefined && !caller.has('admin')) await visibleProject(this.#services.projects, caller, key);
      return openHandler(input as never, {
        ...this.#services,
        caller,
        enter: (project) => this.#enter(request, project),
      });
    }

    const project = await visibleProject(this.#services.projects, caller, key as string);
    const actor = await this.#activeAgent(request, project);
    if (actor) await this.#activity.note(project.id, actor);
    return PROJECT_HANDLERS[name]?.(input as never, this.#enter(request, project, actor));
  }

  /** The agent that the call shows to be alive. Whoever may not act as an agent cannot vouch for it. */
  async #activeAgent(
    { name, operation, input, caller, actor }: Request,
    project: ProjectRef,
  ): Promise<string | undefined> {
    let agent = operation.effect === 'read' ? actor : (input[operation.actor ?? ''] as string | undefined);
    if (name === 'finish_task') {
      agent = (await findClaim(this.#services.db, project.id, input.task_id as number, input.claim_token as string))
        ?.agent_name;
    }
    return agent && caller.mayActAs(agent) ? agent : undefined;
  }

  #enter(request: Request, project: ProjectRef, actor?: string): Call {
    const { name, input, caller, idempotencyKey } = request;
    const { writer } = this.#services;
    const retry =
      idempotencyKey === undefined ? undefined : retryOf(name, input, project.location.subfolder, idempotencyKey);
    return {
      caller,
      project,
      retry,
      write: (work, checkReplay) =>
        writer.write(project.id, retry ? (tx) => runOnce(tx, retry, work, checkReplay) : work),
      wait: (wait) => (wait.seconds === 0 ? wait.attempt(true) : this.#wait(request, project.id, wait, actor)),
      // Last, here and on the rest of a send's path: Node 20 takes ten times as long to add fields after a spread.
      ...this.#services,
    };
  }

  async #wait<Result>(
    { caller, signal }: Request,
    projectId: number,
    wait: Wait<Result>,
    actor?: string,
  ): Promise<Result> {
    const { feed, revocations, bounds } = this.#services;
    if (this.#waiters >= bounds.waiters) throw overloaded('waits open');
    this.#waiters += 1;
    try {
      const attempt = async (isLast: boolean) => {
        await revocations.check(caller);
        return wait.attempt(isLast);
      };
      const result = await revocations.during(caller, signal, (ended) =>
        waitFor(feed, projectId, ended, { ...wait, attempt }),
      );
      // An agent that is still there when its wait ends has not been silent.
      if (actor && !signal?.aborted) await this.#activity.note(projectId, actor).catch(() => {});
      return result;
    } finally {
      this.#waiters -= 1;
    }
  }
}
