import type { Attempt } from '@agent-mail/protocol';
import type { ReactNode } from 'react';
import { Markdown } from '../markdown/markdown.tsx';
import { BranchName, Commit } from '../ui/git-names.tsx';

export function Part({ name, children }: { name: string; children: ReactNode }) {
  if (!children) return null;
  return (
    <section className="task-part" aria-label={name}>
      <h3>{name}</h3>
      {children}
    </section>
  );
}

type Work = Pick<Attempt, 'result' | 'error' | 'evidence' | 'commit' | 'branch'>;

export const hasOutcome = ({ result, error, evidence, commit, branch }: Work) =>
  Boolean(result || error || evidence || commit || branch);

export function Outcome({ work: { result, error, evidence } }: { work: Work }) {
  return (
    <>
      <Part name="Error">{error && <p className="failure plain-text">{error}</p>}</Part>
      <Part name="Result">{result && <Markdown text={result} />}</Part>
      <Part name="Evidence">{evidence && <pre className="evidence">{JSON.stringify(evidence, null, 2)}</pre>}</Part>
    </>
  );
}

/** The outcome, with where to find the work. */
export function HandedIn({ work }: { work: Work }) {
  const { branch, commit } = work;
  if (!hasOutcome(work)) return <p className="minor">No result, evidence or branch was given.</p>;
  return (
    <>
      <Outcome work={work} />
      <Part name={branch ? 'Branch' : 'Commit'}>
        {(branch || commit) && (
          <p>
            {branch && <BranchName name={branch} />} {branch && commit && 'at'} {commit && <Commit hash={commit} />}
          </p>
        )}
      </Part>
    </>
  );
}
