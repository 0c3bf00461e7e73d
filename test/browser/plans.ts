/** Makes tasks in one thread from `[subject, ids of dependencies, more]`. */
export async function createPlan(project, thread_id, entries) {
  for (const [subject, depends_on, more] of entries)
    await project.create_task({ agent_name: 'human', thread_id, subject, depends_on, ...more });
}

export async function handIn(project, agent_name, task_id, outcome, options) {
  const { claim_token } = await project.claim_task({ agent_name, task_id });
  await project.finish_task({ task_id, claim_token, status: 'completed', ...outcome }, options);
}
