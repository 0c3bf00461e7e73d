import { DEFAULT_URL } from '@agent-mail/protocol';
import type { ReactNode } from 'react';
import { useProject } from '../data/project.ts';
import { token } from '../state/session.ts';
import { CopyButton } from './copy-button.tsx';

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Command({ text }: { text: string }) {
  return (
    <div className="command">
      <code>{text}</code>
      <CopyButton text={text} />
    </div>
  );
}

/** A command that calls this server. The token itself is never put on the screen or into a shell's history. */
export function ServerCommand({ text }: { text: string }) {
  return (
    <>
      <Command text={text} />
      {token.get() !== '' && (
        <p className="minor">
          First export your token as <code>AGENT_MAIL_TOKEN</code> in that shell.
        </p>
      )}
    </>
  );
}

const shellWord = (text: string) => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/** An `agent-mail` command that is aimed at this server and project, wherever it is run. */
export function ProjectCommand({ words }: { words: string[] }) {
  const { project_key } = useProject();
  const server = location.origin === DEFAULT_URL ? '' : `AGENT_MAIL_URL=${shellWord(location.origin)} `;
  return (
    <ServerCommand text={`${server}agent-mail ${[...words, '--project', project_key].map(shellWord).join(' ')}`} />
  );
}

export function CallCommand({ tool, input }: { tool: string; input: Record<string, unknown> }) {
  return <ProjectCommand words={['call', tool, JSON.stringify(input)]} />;
}
