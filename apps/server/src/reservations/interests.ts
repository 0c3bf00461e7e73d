import { patternKey } from '@agent-mail/paths';
import { addSeconds, type Instant } from '@agent-mail/protocol';
import { sql } from 'drizzle-orm';
import { insertRows } from '../db/sql.ts';
import { digest } from '../digest.ts';
import type { ProjectWrite } from '../events/project-write.ts';
import { blockQuote, bullets, code, paragraphs, sendSystemMail } from '../mail/system-mail.ts';
import { type Clash, holderNames, isFree, patternOf, type Wish } from './conflicts.ts';
import { selectLiveNear } from './queries.ts';
import { type InterestRow, interests } from './tables.ts';

export function selectInterests(tx: ProjectWrite, agentName?: string): Promise<InterestRow[]> {
  return tx.query(sql`
    select * from ${interests}
    where project_id = ${tx.projectId} and expires_ts > ${tx.now} and agent_name = coalesce(${agentName ?? null}, agent_name)
    order by expires_ts`);
}

function endInterest(tx: ProjectWrite, { agent_name, key }: InterestRow): void {
  tx.write(
    sql`delete from ${interests} where project_id = ${tx.projectId} and agent_name = ${agent_name} and key = ${key}`,
  );
}

export function endInterestsOf(tx: ProjectWrite, agentName: string): void {
  tx.write(sql`delete from ${interests} where project_id = ${tx.projectId} and agent_name = ${agentName}`);
}

/** Ends those of an agent's interests whose paths it now holds. */
export function endInterestsMet(tx: ProjectWrite, own: InterestRow[], heldPatterns: string[]): void {
  const held = new Set(heldPatterns.map(patternKey));
  for (const interest of own) {
    if (interest.patterns.every((text) => held.has(patternKey(text)))) endInterest(tx, interest);
  }
}

interface Terms {
  ttlSeconds: number;
  reason?: string;
  waitingUntil: Instant | null;
}

/** Records that a refused agent wants the paths, and tells each holder once. */
export async function stateInterest(tx: ProjectWrite, wish: Wish, clashes: Clash[], terms: Terms): Promise<void> {
  const patterns = wish.patterns.map(({ text }) => text);
  const key = digest(patterns.map(patternKey).sort());
  const told = (await selectInterests(tx, wish.agentName)).find((interest) => interest.key === key)?.told ?? [];
  const untold = holderNames(clashes).filter((name) => !told.includes(name));
  const row = {
    project_id: tx.projectId,
    agent_name: wish.agentName,
    key,
    patterns,
    exclusive: wish.exclusive,
    told: [...told, ...untold],
    waiting_until: terms.waitingUntil,
    expires_ts: addSeconds(tx.now, terms.ttlSeconds),
  };
  endInterest(tx, row);
  tx.write(insertRows(interests, [row]));
  if (untold.length === 0) return;

  tx.emit('reservation.awaited', wish.agentName, {
    paths: clashes.slice(0, 10).map(({ path }) => path),
    holders: untold,
  });
  const heldBy = (name: string) =>
    clashes.flatMap(({ path, holders }) =>
      holders
        .filter(({ row }) => row.agent_name === name)
        .map(({ row }) => `${code(path)} (you hold ${code(row.path_pattern)})`),
    );
  await sendSystemMail(
    tx,
    untold.map((name) => ({
      to: [name],
      subject: `${wish.agentName} is waiting for files that you hold`,
      body: paragraphs(
        `${wish.agentName} is waiting for:`,
        bullets(heldBy(name)),
        terms.reason && blockQuote(terms.reason),
        'Release them with release_file_reservations as soon as you are done.',
      ),
    })),
  );
}

/** Mails each interested agent whose paths are now all free, which ends its interest. */
export async function announceFreed(tx: ProjectWrite): Promise<void> {
  const idle = (await selectInterests(tx)).filter(({ waiting_until }) => !waiting_until || waiting_until <= tx.now);
  if (idle.length === 0) return;
  const anchors = idle.flatMap(({ patterns }) => patterns.map((text) => patternOf(text).anchor));
  const live = await selectLiveNear(tx, tx.projectId, anchors, tx.now);
  const freed = idle.filter(({ agent_name, patterns, exclusive }) =>
    isFree({ agentName: agent_name, patterns: patterns.map(patternOf), exclusive }, live),
  );
  for (const interest of freed) endInterest(tx, interest);
  await sendSystemMail(
    tx,
    freed.map(({ agent_name, patterns }) => ({
      to: [agent_name],
      subject: `Files have come free: ${patterns.slice(0, 5).join(', ')}`,
      body: paragraphs(
        'The paths that you asked for are free now:',
        bullets(patterns.map(code)),
        'They are not yours yet. Call file_reservation_paths to take them.',
      ),
    })),
  );
}

/** Drops interests past their time, and takes over those whose waiting call went away. */
export function settleInterests(tx: ProjectWrite): void {
  tx.write(sql`delete from ${interests} where project_id = ${tx.projectId} and expires_ts <= ${tx.now}`);
  tx.write(
    sql`update ${interests} set waiting_until = null where project_id = ${tx.projectId} and waiting_until <= ${tx.now}`,
  );
  tx.beforeCommit(announceFreed);
}
