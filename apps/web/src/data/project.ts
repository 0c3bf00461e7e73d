import { createContext, useContext } from 'react';
import { pathTo, type Query, type View } from '../state/routes.ts';

export const ProjectSlug = createContext('');

/** The open project's key for calls, and the addresses of its views. */
export function useProject() {
  const project_key = useContext(ProjectSlug);
  return {
    project_key,
    path: (view: View, item?: string | number, query?: Query) => pathTo(project_key, view, item, query),
  };
}
