/**
 * Folds waiting notifications into posts, and decides which server tries which post, and when.
 *
 * - A post's id and notifications are fixed when it is made. An attempt first moves its `due_ts` on, so no other server
 *   takes it, and if the server dies the post comes due again.
 * - While a post is `pending`, and for a short rest after it is `sent`, no other is made. So a burst, or all that
 *   happens while the receiver is down, becomes one post.
 * - A `refused` post is tried again too, but holds up no other, since its content may be the cause. It keeps to the
 *   rest as well, or a receiver that has been mended would get all of them in a rush.
 */
import { randomUUID } from 'node:crypto';
import { LIMITS } from '@agent-mail/protocol';
import { and, count, desc, eq, getTableColumns, isNotNull, sql } from 'drizzle-orm';
import type { Database } from '../db/database.ts';
import { deleteFrom, select, update } from '../db/query.ts';
import { one, type Session } from '../db/session.ts';
import { DELETED_PROJECTS } from '../events/queries.ts';
import { projects } from '../projects/tables.ts';
import type { Timings } from '../timings.ts';
import type { Failure } from './receiver.ts';
import { notifications, type PostRow, posts } from './tables.ts';

const LOCK_POSTS = sql`select pg_advisory_xact_lock(hashtext('agent_mail.notification_posts'))`;
const LONGEST_RETRY_AFTER_MS = 3600_000;

export const newPostId = () => `msg_${randomUUID()}`;

const fromNow = (ms: number) => sql`statement_timestamp() + make_interval(secs => ${ms / 1000})`;

const IS_DUE = sql`due_ts <= statement_timestamp()`;

const IS_RESTING = sql`exists(select from ${posts} where state = 'sent' and not ${IS_DUE})`;

const mayMakePost = ({ notifyGatherMs }: Timings) => sql`
  exists(select from ${notifications} where post_id is null and created_ts <= ${fromNow(-notifyGatherMs)})
  and not exists(select from ${posts} where state = 'pending') and not ${IS_RESTING}`;

/** Gives up what has been kept for too long, and returns how many posts and notifications that was. */
export async function dropExpired(session: Session, { notifyKeptMs }: Timings): Promise<number> {
  const isExpired = sql`created_ts < ${fromNow(-notifyKeptMs)}`;
  const dropped = await session.query(sql`
    with old_posts as (
      delete from ${posts} where id in (
        select id from ${posts} where ${isExpired} and state <> 'sent' for update skip locked) returning 1 as gone),
    old_waiting as (
      delete from ${notifications} where id in (
        select id from ${notifications} where post_id is null and ${isExpired}
        limit ${LIMITS.notifications} for update skip locked) returning 1 as gone)
    select * from old_posts union all select * from old_waiting`);
  return dropped.length;
}

/** The post that this server is now to try, if there is one. */
export async function takePost(db: Database, inboxUrl: string, timings: Timings): Promise<PostRow | undefined> {
  const toTry = sql`select id from ${posts} where state <> 'sent' and ${IS_DUE} and created_ts >= ${fromNow(-timings.notifyKeptMs)}
    and not ${IS_RESTING} order by state = 'refused', due_ts limit 1`;
  if ((await db.query(sql`select 1 as due where exists(${toTry}) or ${mayMakePost(timings)}`)).length === 0) return;
  return db.transaction(async (tx) => {
    await tx.query(LOCK_POSTS);
    tx.queue(deleteFrom(posts).where(and(eq(posts.state, 'sent'), IS_DUE)));
    tx.queue(sql`
      with made as (
        insert into ${posts} (id, state, inbox_url, attempts, created_ts, due_ts)
        select ${newPostId()}, 'pending', ${inboxUrl}, 0, statement_timestamp(), statement_timestamp()
        where ${mayMakePost(timings)} returning id)
      update ${notifications} n set post_id = made.id from made where n.id = any(array(
        select id from ${notifications} where post_id is null and created_ts >= ${fromNow(-timings.notifyKeptMs)}
        order by created_ts limit ${LIMITS.notifications} for update skip locked))`);
    const [post] = await tx.query(
      update(posts)
        .set({ attempts: sql`attempts + 1`, due_ts: fromNow(2 * timings.notifyAnswerMs) })
        .where(eq(posts.id, sql`(${toTry})`))
        .returning(),
    );
    return post;
  });
}

/** The first of a post's notifications, each with how many there are in all. */
export function selectNotificationsOf(session: Session, post: PostRow) {
  const { slug, human_key } = projects;
  return session.query(
    select({ ...getTableColumns(notifications), slug, human_key, total: sql<number>`count(*) over ()` })
      .from(notifications)
      .innerJoin(projects, eq(projects.id, notifications.project_id))
      .where(and(eq(notifications.post_id, post.id), sql`${projects.id} not in (${DELETED_PROJECTS})`))
      .orderBy(notifications.id)
      .limit(LIMITS.listedNotifications),
  );
}

export function markSent(db: Database, { id }: PostRow, timings: Timings): Promise<void> {
  const sent = { state: 'sent' as const, failure: null, due_ts: fromNow(timings.notifyRestMs) };
  return db.transaction(async (tx) => {
    tx.queue(update(posts).set(sent).where(eq(posts.id, id)));
    tx.queue(deleteFrom(notifications).where(eq(notifications.post_id, id)));
  });
}

export async function markFailed(db: Database, post: PostRow, failure: Failure, timings: Timings): Promise<void> {
  const backoffMs = Math.min(timings.notifyRetryMs * 2 ** (post.attempts - 1), timings.notifyLongestRetryMs);
  const pauseMs = Math.max(backoffMs, Math.min(failure.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS));
  await db.query(
    update(posts)
      .set({ state: failure.isRefusal ? 'refused' : 'pending', failure: failure.detail, due_ts: fromNow(pauseMs) })
      // A server that was paused for long may find that another has taken the post over.
      .where(and(eq(posts.id, post.id), eq(posts.attempts, post.attempts))),
  );
}

/** How many notifications have not been delivered, and why the latest post that is failing does. */
export async function readBacklog(session: Session): Promise<{ waiting: number; failure: string | null }> {
  const [{ waiting }, [failing]] = await Promise.all([
    one(session.query(select({ waiting: count() }).from(notifications))),
    session.query(
      select({ failure: posts.failure })
        .from(posts)
        .where(isNotNull(posts.failure))
        .orderBy(desc(posts.created_ts))
        .limit(1),
    ),
  ]);
  return { waiting, failure: failing?.failure ?? null };
}
