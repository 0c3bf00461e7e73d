import { api } from '../data/api.ts';
import { useProjectQuery } from '../data/queries.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { setParameter, useRoute } from '../state/navigation.ts';
import { CopyButton } from '../ui/copy-button.tsx';
import { Pending } from '../ui/failure.tsx';

const PERIODS = { 1: '1 hour', 12: '12 hours', 24: '1 day', 168: '1 week' };
const USUAL_HOURS = '12';

/** The server's own Markdown, so that it is the same as `agent-mail report` prints. */
export function ReportView() {
  const { query } = useRoute();
  const hours = Object.keys(PERIODS).find((option) => option === query.get('hours')) ?? USUAL_HOURS;
  const thread_id = query.get('thread') || undefined;
  const report = useProjectQuery(['status', 'report', hours, thread_id], (project_key) => {
    const since_ts = new Date(Date.now() - Number(hours) * 3_600_000).toISOString();
    return api.read_report({ project_key, since_ts, thread_id });
  });
  const threads = new Set(
    [thread_id, ...(report.data?.tasks ?? []).map((task) => task.thread_id)].flatMap((id) => id ?? []),
  );

  return (
    <div className="page">
      <header className="page-header">
        <h1>Report</h1>
        <select
          aria-label="Thread"
          className="report-thread"
          value={thread_id ?? ''}
          onChange={({ target }) => setParameter('thread', target.value)}
        >
          <option value="">Whole project</option>
          {[...threads].map((id) => (
            <option key={id} value={id}>
              {id}
            </option>
          ))}
        </select>
        <fieldset className="segments" aria-label="Period">
          {Object.entries(PERIODS).map(([option, name]) => (
            <button
              key={option}
              type="button"
              aria-pressed={option === hours}
              onClick={() => setParameter('hours', option)}
            >
              {name}
            </button>
          ))}
        </fieldset>
        {report.data && <CopyButton text={report.data.markdown} label="Copy as Markdown" />}
      </header>
      {report.data ? (
        <article className="card report">
          <Markdown text={report.data.markdown} />
        </article>
      ) : (
        <Pending query={report} />
      )}
    </div>
  );
}
