import type { Project } from '@agent-mail/protocol';
import { useProject } from '../data/project.ts';
import { useProjects } from '../data/queries.ts';
import { useNeedsYouCounts } from '../needs-you/counts.ts';
import { navigate, useRoute } from '../state/navigation.ts';
import { pathTo } from '../state/routes.ts';
import { Link } from '../ui/link.tsx';

export const folderOf = ({ human_key }: Project) => human_key.split('/').findLast(Boolean) ?? human_key;

/** The key's last part, unless another project has the same. */
function shortNames(projects: Project[]): Map<string, string> {
  const uses = new Map<string, number>();
  for (const folder of projects.map(folderOf)) uses.set(folder, (uses.get(folder) ?? 0) + 1);
  return new Map(
    projects.map((project) => {
      const folder = folderOf(project);
      return [project.slug, uses.get(folder) === 1 ? folder : `${folder} (${project.human_key})`];
    }),
  );
}

export function useProjectName(): string {
  const { project_key } = useProject();
  const project = useProjects().data?.find(({ slug }) => slug === project_key);
  return project ? folderOf(project) : project_key;
}

export function ProjectSwitcher() {
  const { project_key } = useProject();
  const { view = 'threads' } = useRoute();
  const projects = useProjects().data ?? [];
  const names = shortNames(projects);
  if (!names.has(project_key)) names.set(project_key, project_key);
  const { elsewhere } = useNeedsYouCounts();
  const needy = new Map(
    projects.flatMap(({ slug, needs_you }) => (needs_you && slug !== project_key ? [[slug, needs_you]] : [])),
  );
  const [firstNeedy] = needy.keys();
  const elsewhereText = `${elsewhere} in other projects ${elsewhere === 1 ? 'needs' : 'need'} you`;
  return (
    <>
      <select
        className="project-switcher"
        aria-label="Project"
        title={projects.find(({ slug }) => slug === project_key)?.human_key}
        value={project_key}
        onChange={(event) => navigate(pathTo(event.target.value, view))}
      >
        {[...names]
          .sort(([, a], [, b]) => a.localeCompare(b))
          .map(([slug, name]) => (
            <option key={slug} value={slug}>
              {needy.has(slug) ? `${name} (${needy.get(slug)})` : name}
            </option>
          ))}
      </select>
      {firstNeedy && (
        <Link
          className="count urgent elsewhere"
          href={pathTo(firstNeedy, 'needs-you')}
          aria-label={elsewhereText}
          title={elsewhereText}
        >
          {elsewhere}
        </Link>
      )}
    </>
  );
}
