import { randomUUID } from 'node:crypto';

/** A new project with Ann, Bob and Cy in it, and the arguments that name each. */
export async function newTeam({ client }, project_key = `team-${randomUUID()}`) {
  for (const name of ['Ann', 'Bob', 'Cy']) await client.register_agent({ project_key, name });
  const as = (agent_name) => ({ project_key, agent_name });
  return {
    project_key,
    ann: as('Ann'),
    bob: as('Bob'),
    cy: as('Cy'),
    fromAnn: { project_key, sender_name: 'Ann' },
    mailAnn: (body_md, fields = {}) =>
      client.send_message({ project_key, sender_name: 'Bob', to: ['Ann'], body_md, ...fields }),
  };
}
