import { count } from '../output/phrases.ts';
import { print } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { allPages, type CommonOptions, openSession } from './session.ts';

export async function runStatusOfAll(options: CommonOptions): Promise<void> {
  const { client, address, show } = await openSession(options);
  const { items } = await allPages((from) => client.list_projects({ include_needs_you: true, ...from }));
  const projects = items.map(({ needs_you = 0, ...project }) => ({ ...project, needs_you }));
  const needs_you = projects.reduce((sum, project) => sum + project.needs_you, 0);
  show({ needs_you, projects }, () => {
    const busy = projects.filter((project) => project.needs_you > 0).sort((a, b) => b.needs_you - a.needs_you);
    printTable(
      busy,
      { 'NEEDS YOU': (project) => project.needs_you, PROJECT: ({ human_key }) => human_key },
      `Nothing needs you in ${count(projects.length, 'project')} at ${address.url}.`,
    );
    if (needs_you === 0) return;
    print(`\n${needs_you} in all, in ${busy.length} of ${count(projects.length, 'project')} at ${address.url}.`);
    print(
      '"agent-mail status -p PROJECT" shows what holds one up, and "agent-mail inbox --unread -p PROJECT" your mail.',
    );
  });
}
