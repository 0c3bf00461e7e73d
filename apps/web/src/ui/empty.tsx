import { DEFAULT_URL } from '@agent-mail/protocol';
import { type ReactNode, useState } from 'react';
import { useProject } from '../data/project.ts';

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Command({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <div className="command">
      <code>{text}</code>
      {/* Pages served over plain HTTP have no clipboard. */}
      {navigator.clipboard && (
        <button type="button" className="quiet" onClick={copy} onBlur={() => setCopied(false)}>
          {copied ? 'Copied' : 'Copy'}
        </button>
      )}
    </div>
  );
}

const shellWord = (text: string) => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/** An `agent-mail` command that is aimed at this server and project, wherever it is run. */
export function ProjectCommand({ words }: { words: string[] }) {
  const { project_key } = useProject();
  const server = location.origin === DEFAULT_URL ? '' : `AGENT_MAIL_URL=${shellWord(location.origin)} `;
  return <Command text={`${server}agent-mail ${[...words, '--project', project_key].map(shellWord).join(' ')}`} />;
}

export function CallCommand({ tool, input }: { tool: string; input: Record<string, unknown> }) {
  return <ProjectCommand words={['call', tool, JSON.stringify(input)]} />;
}
