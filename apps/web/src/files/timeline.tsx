import type { CSSProperties } from 'react';
import { api, listAll } from '../data/api.ts';
import { useProjectQuery } from '../data/queries.ts';
import { useNow } from '../state/clock.ts';
import { setParameter, useRoute } from '../state/navigation.ts';
import { AgentName, hueOf } from '../ui/avatar.tsx';
import { Pending } from '../ui/failure.tsx';
import { duration, someOf } from '../ui/wording.ts';
import { type Bar, lanesOf } from './lanes.ts';

const MINUTE = 60_000;
const SPANS = [1, 12, 60, 240, 1440];
/** With no span chosen, the shortest is used that shows all that happened within this one. */
const USUAL_SPAN = 240;
/** Where now is, in percent of the width. The rest shows how long live reservations have left. */
const NOW_AT = 80;
const TICKS = [0, 0.25, 0.5, 0.75];

function describe({ paths, reason, exclusive, isLive, start, end }: Bar, now: number): string {
  const time = isLive ? `held for ${duration(now - start)} so far` : `held for ${duration(end - start)}`;
  return [someOf(paths, 8), exclusive ? time : `shared, ${time}`, reason].filter(Boolean).join('\n');
}

function BarShape({ bar, now, span }: { bar: Bar; now: number; span: number }) {
  const place = (time: number) => Math.min(Math.max(NOW_AT * (1 + (time - now) / span), 0), 100);
  const [left, right] = [place(bar.start), place(bar.end)];
  const past = bar.isLive && right > left ? (100 * (NOW_AT - left)) / (right - left) : 100;
  const style = { left: `${left}%`, width: `${right - left}%`, '--line': bar.line, '--past': `${past}%` };
  const className = ['bar', bar.isLive && 'live', !bar.exclusive && 'shared'].filter(Boolean).join(' ');
  const text = describe(bar, now);
  return (
    <div className={className} style={style as CSSProperties} role="img" aria-label={text} title={text}>
      {right - left > 4 && <span>{someOf(bar.paths, 1)}</span>}
    </div>
  );
}

export function Timeline() {
  const now = useNow();
  const asked = Number(useRoute().query.get('minutes'));
  const chosen = SPANS.find((minutes) => minutes === asked);
  const fetched = Math.max(chosen ?? 0, USUAL_SPAN);
  const history = useProjectQuery(['reservations', 'history', fetched], (project_key) => {
    const since_ts = new Date(Date.now() - fetched * MINUTE).toISOString();
    return listAll((range) => api.list_file_reservations({ project_key, active_only: false, since_ts, ...range }));
  });

  const age = now - Date.parse(history.data?.[0]?.created_ts ?? '');
  const minutes = chosen ?? SPANS.find((span) => span * MINUTE >= age && span < USUAL_SPAN) ?? USUAL_SPAN;
  const span = minutes * MINUTE;
  const lanes = lanesOf(history.data ?? [], now - span);

  return (
    <section aria-labelledby="timeline">
      <header className="section-header">
        <h2 id="timeline">Timeline</h2>
        <fieldset className="segments" aria-label="Time shown">
          {SPANS.map((option) => (
            <button
              key={option}
              type="button"
              aria-pressed={option === minutes}
              onClick={() => setParameter('minutes', String(option))}
            >
              {duration(option * MINUTE)}
            </button>
          ))}
        </fieldset>
      </header>
      <div className="card timeline">
        {!history.data && <Pending query={history} />}
        {history.data && lanes.length === 0 && (
          <p className="nothing">Nothing was held in the last {duration(span)}.</p>
        )}
        {lanes.length > 0 && (
          <div className="lane axis" aria-hidden="true">
            <div className="track">
              {TICKS.map((part) => (
                <span key={part} style={{ left: `${part * NOW_AT}%` }}>
                  −{duration(span * (1 - part))}
                </span>
              ))}
              <strong style={{ left: `${NOW_AT}%` }}>now</strong>
            </div>
          </div>
        )}
        {lanes.map(({ agent, bars, lines }) => (
          <figure key={agent} className="lane" style={hueOf(agent)} aria-label={agent}>
            <AgentName name={agent} />
            <div className="track" style={{ '--lines': lines } as CSSProperties}>
              {bars.map((bar) => (
                <BarShape key={bar.id} bar={bar} now={now} span={span} />
              ))}
            </div>
          </figure>
        ))}
      </div>
    </section>
  );
}
