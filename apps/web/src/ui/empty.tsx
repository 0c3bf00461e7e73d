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

/** The command that calls a tool on this server and project. */
export function CallCommand({ tool, input }: { tool: string; input: Record<string, unknown> }) {
  const { project_key } = useProject();
  const server = location.origin === DEFAULT_URL ? '' : `AGENT_MAIL_URL=${shellWord(location.origin)} `;
  const json = JSON.stringify({ project_key, ...input }, null, 1).replace(/\n\s*/g, ' ');
  return <Command text={`${server}agent-mail call ${tool} ${shellWord(json)}`} />;
}
