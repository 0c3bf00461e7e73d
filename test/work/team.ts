import { newProject } from '../support/project.ts';

/** A project of `lead`, `Ann` and `Bob`, with these tasks from `lead`. */
export async function teamOn(server, ...tasks) {
  const project = await newProject(server, 'lead', 'Ann', 'Bob');
  for (const details of tasks) await project.create_task({ agent_name: 'lead', subject: 'work', ...details });
  return {
    ...project,
    claim: (agent_name, more) => project.claim_task({ agent_name, ...more }),
    finish: ({ task, claim_token }, status, more) =>
      project.finish_task({ task_id: task.id, claim_token, status, ...more }),
    update: async (task_id, changes) => (await project.update_task({ agent_name: 'lead', task_id, ...changes })).task,
    task: async (task_id) => (await project.read_task({ task_id })).task,
    review: (agent_name, verdict, more) => project.review_task({ task_id: 1, agent_name, verdict, ...more }),
    attempts: async (task_id) => (await project.read_task({ task_id })).attempts,
    attention: async () => (await project.project_status()).attention,
    subjects: async (name) => (await project.inbox(name)).map(({ subject }) => subject).reverse(),
  };
}
