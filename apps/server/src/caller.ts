import { type Access, AgentMailError, isHuman, nameKey, type Scope, scopeCovers } from '@agent-mail/protocol';

interface TokenRights {
  /** The token's id, if it is a stored one. */
  id?: number;
  scope: Scope;
  project_id: number | null;
  agent_name: string | null;
}

/** Who is calling, and what that allows. */
export class Caller {
  /** Whoever reaches a server without tokens, and the holder of the admin token from the environment. */
  static readonly admin = new Caller({ scope: 'admin', project_id: null, agent_name: null });
  /** Good for the public operations alone. */
  static readonly nobody = new Caller();

  readonly scope?: Scope;
  readonly tokenId?: number;
  /** The one project that it may see, unless it is an admin. */
  readonly projectId?: number;
  readonly #rights?: TokenRights;

  constructor(rights?: TokenRights) {
    this.#rights = rights;
    this.scope = rights?.scope;
    this.tokenId = rights?.id;
    this.projectId = rights?.project_id ?? undefined;
  }

  has(scope: Scope): boolean {
    return this.scope !== undefined && scopeCovers(this.scope, scope);
  }

  mayActAs(name: string): boolean {
    if (isHuman(name)) return this.has('human');
    const own = this.#rights?.agent_name;
    return own ? nameKey(own) === nameKey(name) : this.has('project');
  }

  /** `what` completes "… may not". */
  refusal(what: string, enough: Scope): AgentMailError {
    const { scope, agent_name } = this.#rights ?? {};
    const token = agent_name ? `The token of ${agent_name}` : `A token of the scope ${scope}`;
    return new AgentMailError('forbidden', `${token} may not ${what}. Ask an admin for one of the scope ${enough}.`);
  }

  requireAccess(access: Access, what: string): void {
    if (access !== 'public' && !this.has(access)) throw this.refusal(what, access);
  }

  requireActingAs(name: string | undefined): void {
    if (name === undefined ? this.has('project') : this.mayActAs(name)) return;
    throw this.refusal(`act as ${name ?? 'an agent with a made-up name'}`, name && isHuman(name) ? 'human' : 'project');
  }
}
