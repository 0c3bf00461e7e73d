import { useEffect } from 'react';
import { cache } from '../data/cache.ts';
import { ProjectSlug } from '../data/project.ts';
import { useRoute } from '../state/navigation.ts';
import { refusedToken, token } from '../state/session.ts';
import { useStore } from '../state/store.ts';
import { Home } from './home.tsx';
import { ProjectPage } from './project-page.tsx';
import { SignIn } from './sign-in.tsx';

// What one token could read is not for the next.
token.subscribe(() => cache.clear());

export function App() {
  const { slug } = useRoute();
  const current = useStore(token);
  const mustSignIn = useStore(refusedToken) === current;
  useEffect(() => {
    if (mustSignIn) cache.clear();
  }, [mustSignIn]);

  if (mustSignIn) return <SignIn wasRefused={current !== ''} />;
  if (!slug) return <Home key={current} />;
  return (
    <ProjectSlug key={`${slug} ${current}`} value={slug}>
      <ProjectPage />
    </ProjectSlug>
  );
}
