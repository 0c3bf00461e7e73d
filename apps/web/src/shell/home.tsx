import { connectCommand } from '@agent-mail/protocol';
import { useEffect } from 'react';
import { useLastingError } from '../data/lasting-error.ts';
import { useProjects } from '../data/queries.ts';
import { navigate } from '../state/navigation.ts';
import { pathTo } from '../state/routes.ts';
import { savedText } from '../state/saved-text.ts';
import { token } from '../state/session.ts';
import { Command, ServerCommand } from '../ui/empty.tsx';
import { Failure } from '../ui/failure.tsx';
import { FrontPage } from './front-page.tsx';
import { SignOutButton } from './sign-in.tsx';

export const lastProject = savedText('last-project');

/** Goes on to the project that was open last, or else the newest. It waits for one if there is none. */
export function Home() {
  const projects = useProjects();
  const error = useLastingError(projects);
  const known = projects.isFetchedAfterMount ? projects.data : undefined;
  const slug = (known?.find((project) => project.slug === lastProject.get()) ?? known?.at(-1))?.slug;
  useEffect(() => {
    if (slug) navigate(pathTo(slug, 'threads'), { replace: true });
  }, [slug]);

  if (slug || (!known && !error)) return null;
  return (
    <FrontPage title={known ? 'No projects yet' : 'Agent Mail'}>
      {known ? (
        <>
          <p>A project opens here as soon as its first agent registers. Connect Claude Code:</p>
          <ServerCommand text={connectCommand(location.origin, token.get() !== '')} />
          <p>Then tell it: “Register with Agent Mail and say hello to human.”</p>
          <p>To look around first, watch a scripted team on a throwaway server:</p>
          <Command text="agent-mail demo" />
        </>
      ) : (
        <Failure error={error} />
      )}
      <SignOutButton />
    </FrontPage>
  );
}
