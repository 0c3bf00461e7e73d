import type { CallOptions } from '@agent-mail/client';
import {
  AgentMailError,
  agentArgumentOf,
  CallerCheckout,
  fields,
  isHuman,
  type Operation,
  type OperationName,
  operations,
  validate,
} from '@agent-mail/protocol';
import * as z from 'zod';
import { visibleProject } from './access/project-access.ts';
import type { Caller } from './caller.ts';
import { type Wait, waitFor } from './events/wait.ts';
import { projectHandlers, serverHandlers } from './handlers.ts';
import type { Log } from './log.ts';
import { overloaded } from './overload.ts';
import { Activity } from './oversight/activity.ts';
import type { Call, ServerCall } from './projects/call.ts';
import type { ProjectRef } from './projects/finder.ts';
import { idempotencyOf, runOnce } from './projects/idempotency.ts';
import type { Services } from './services.ts';
import type { CallObserver } from './telemetry/metrics.ts';

type Input = Record<string, unknown>;
type AnyHandler<Context> = (input: never, call: Context & Services) => Promise<unknown>;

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

const SERVER_HANDLERS: Partial<Record<OperationName, AnyHandler<ServerCall>>> = serverHandlers;
const PROJECT_HANDLERS: Partial<Record<OperationName, AnyHandler<Call>>> = projectHandlers;

const Headers = z.object({
  'Idempotency-Key': fields.label.optional(),
  'Agent-Mail-Actor': fields.agentName.optional(),
  'Agent-Mail-Checkout': CallerCheckout.optional(),
});

/** The agent that makes the call: the argument that the operation declares as its `actor`, or else the header's. */
function actorOf({ operation, input, actor }: Request): string | undefined {
  return fields.agentName.safeParse(operation.actor ? input[operation.actor] : actor).data;
}

/** A refusal names a scope that is enough for this call, and acting as the person takes more than the operation does. */
function requireAccess({ name, operation, input, caller }: Request): void {
  const agent = operation.effect === 'write' ? input[agentArgumentOf(operation) ?? ''] : undefined;
  if (typeof agent === 'string' && isHuman(agent)) caller.requireActingAs(agent);
  caller.requireAccess(operation.access, `call ${name}`);
}

/** The one way into the service. REST and the built-in MCP adapter both come through here, past the same checks. */
export class Dispatcher {
  readonly #services: Services;
  readonly #activity: Activity;
  readonly #observe: CallObserver;
  #waiters = 0;

  constructor(services: Services, observe: CallObserver) {
    this.#services = services;
    this.#activity = new Activity(services, services.activityQuietMs);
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
      requireAccess(request);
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

  async #validate(request: Request): Promise<Input> {
    const { operation, input, caller, idempotencyKey, actor, checkout } = request;
    try {
      if (idempotencyKey !== undefined || actor !== undefined || checkout !== undefined) {
        validate(Headers, {
          'Idempotency-Key': idempotencyKey,
          'Agent-Mail-Actor': actor,
          'Agent-Mail-Checkout': checkout,
        });
      }
      return validate(operation.input, input);
    } catch (error) {
      // A malformed write still shows that its agent is alive.
      const key = fields.projectKey.safeParse(input.project_key).data;
      if (key && operation.effect === 'write') {
        await visibleProject(this.#services.projects, caller, key).then(
          ({ id }) => this.#noteActivity(caller, id, actorOf(request)),
          () => {},
        );
      }
      throw error;
    }
  }

  async #run(request: Request): Promise<unknown> {
    const { name, operation, input, caller } = request;
    const key = (input.project_key ?? input.human_key) as string | undefined;
    const agentArgument = agentArgumentOf(operation);
    if (operation.effect === 'write' && agentArgument)
      caller.requireActingAs(input[agentArgument] as string | undefined);

    const serverHandler = SERVER_HANDLERS[name];
    if (serverHandler) {
      // Only an admin may go on without the project, and so create it.
      if (key !== undefined && !caller.has('admin')) await visibleProject(this.#services.projects, caller, key);
      return serverHandler(input as never, {
        ...this.#services,
        caller,
        inProject: (project) => this.#callIn(request, project),
      });
    }

    const project = await visibleProject(this.#services.projects, caller, key as string);
    await this.#noteActivity(caller, project.id, actorOf(request));
    return PROJECT_HANDLERS[name]?.(input as never, this.#callIn(request, project));
  }

  /** A caller that may not act as an agent cannot vouch that it is alive either. */
  async #noteActivity(caller: Caller, projectId: number, agentName: string | undefined): Promise<void> {
    if (agentName && caller.mayActAs(agentName)) await this.#activity.note(projectId, agentName);
  }

  #callIn(request: Request, project: ProjectRef): Call & Services {
    const { name, input, caller, idempotencyKey } = request;
    const { writer } = this.#services;
    const idempotency =
      idempotencyKey === undefined ? undefined : idempotencyOf(name, input, project.location.subfolder, idempotencyKey);
    return {
      caller,
      project,
      checkout: request.checkout,
      signal: request.signal,
      idempotency,
      write: (work, checkReplay) =>
        writer.write(project.id, idempotency ? (tx) => runOnce(tx, idempotency, work, checkReplay) : work),
      // With no time to wait, the first attempt is also the last.
      wait: (wait) => (wait.seconds === 0 ? wait.attempt(true) : this.#wait(request, project.id, wait)),
      noteActivity: (agentName) => this.#noteActivity(caller, project.id, agentName),
      // The spread comes last because Node 20 takes ten times as long to add fields after one.
      ...this.#services,
    };
  }

  async #wait<Result>(request: Request, projectId: number, wait: Wait<Result>): Promise<Result> {
    const { caller, signal } = request;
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
      if (!signal?.aborted) await this.#noteActivity(caller, projectId, actorOf(request)).catch(() => {});
      return result;
    } finally {
      this.#waiters -= 1;
    }
  }
}
