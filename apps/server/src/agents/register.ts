import { AgentMailError, isHuman, nameKey, type ValidInput } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import type { OpenCall, OpenHandler } from '../call.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { findOrCreateProject, joinRoots } from '../projects/ensure.ts';
import { presentAgent } from './liveness.ts';
import { makeUpName } from './made-up-name.ts';
import { activeAt, insertAgent, Roster, requireAgent, updateAgent } from './roster.ts';
import { agents } from './tables.ts';

type Registration = ValidInput<'register_agent'>;

/** Checked before the project is made, since a refused call must leave nothing behind. */
async function checkSupervisor(call: OpenCall, { project_key, name, supervisor }: Registration): Promise<void> {
  if (!supervisor || isHuman(supervisor)) return;
  if (name && nameKey(name) === nameKey(supervisor)) {
    throw new AgentMailError(
      'invalid_input',
      `${name} cannot supervise itself. Name another agent, or leave supervisor out.`,
    );
  }
  if (!(await call.projects.search(project_key)).project) {
    throw new AgentMailError(
      'agent_not_found',
      'Agent not found: the supervisor, since this project has no agents yet. Check project_key, or register the supervisor first.',
    );
  }
}

async function forgottenNameWarnings(tx: ProjectWrite, description: string | undefined): Promise<string[]> {
  if (!description) return [];
  const twins = await tx.query<{ name: string }>(sql`
    select name from ${agents}
    where project_id = ${tx.projectId} and task_description = ${description} and retired_ts is null order by id limit 10`);
  if (twins.length === 0) return [];
  const names = twins.map(({ name }) => name).join(', ');
  return [
    `The same task_description is registered as ${names}. If that is you, go on under that name and retire this one.`,
  ];
}

export const registerAgent: OpenHandler<'register_agent'> = async (input, call) => {
  await checkSupervisor(call, input);
  const { created, ...project } = await findOrCreateProject(call, input.project_key);

  const registered = await call.enter(project).write(async (tx) => {
    const name = input.name ?? (await makeUpName(tx));
    const warnings = input.name ? [] : await forgottenNameWarnings(tx, input.task_description);
    const roster = await Roster.load(tx, project.id, input.supervisor ? [name, input.supervisor] : [name]);
    const supervisor = input.supervisor && (await roster.require(input.supervisor)).name;
    await joinRoots(tx, project);

    const known = roster.find(name);
    if (!known) insertAgent(tx, name);
    const { id } = known ?? (await requireAgent(tx, project.id, name));
    const { program, model, task_description, role } = input;
    const fields = { program, model, task_description, role, supervisor };
    const agent = await updateAgent(tx, id, { ...fields, ...activeAt(tx), retired_ts: null });
    if (known) call.hooks.agentRegisteredAgain(tx, agent);
    tx.emit('agent.registered', agent.name, { first_time: !known, role: agent.role, supervisor: agent.supervisor });
    return { ...presentAgent(agent, call.staleSeconds), project_created: created, warnings };
  });
  if (project.location.roots.length > 1) call.projects.forget();
  return registered;
};
