CREATE TABLE "agent_mail"."attempts" (
	"project_id" integer NOT NULL,
	"task_id" integer NOT NULL,
	"number" integer NOT NULL,
	"agent_name" text NOT NULL,
	"started_ts" timestamp with time zone,
	"ended_ts" timestamp with time zone,
	"outcome" text,
	"result" text,
	"error" text,
	"evidence" json,
	"commit" text,
	"branch" text,
	"verdict" text,
	"reviewed_by" text,
	"review_note" text,
	"reviewed_ts" timestamp with time zone,
	"reopened_by" text,
	"reopen_note" text,
	"reopened_ts" timestamp with time zone,
	CONSTRAINT "attempts_are_numbered_per_task" PRIMARY KEY("project_id","task_id","number"),
	CONSTRAINT "attempts_end_with_outcome" CHECK ((ended_ts is null) = (outcome is null))
);
--> statement-breakpoint
DROP INDEX "agent_mail"."tasks_ready_by_assignee";--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD COLUMN "key" text;--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD COLUMN "priority" smallint DEFAULT 2 NOT NULL;--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD COLUMN "reviewer" text;--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD COLUMN "note" text;--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD COLUMN "sent_back" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD COLUMN "returned_until" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD COLUMN "unchecked_dependents" integer[];--> statement-breakpoint
ALTER TABLE "agent_mail"."attempts" ADD CONSTRAINT "attempts_are_on_task" FOREIGN KEY ("project_id","task_id") REFERENCES "agent_mail"."tasks"("project_id","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "attempts_by_end" ON "agent_mail"."attempts" USING btree ("project_id","ended_ts") WHERE ended_ts is not null;--> statement-breakpoint
CREATE INDEX "attempts_by_review" ON "agent_mail"."attempts" USING btree ("project_id","reviewed_ts") WHERE reviewed_ts is not null;--> statement-breakpoint
CREATE INDEX "attempts_by_reopening" ON "agent_mail"."attempts" USING btree ("project_id","reopened_ts") WHERE reopened_ts is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "tasks_have_own_key" ON "agent_mail"."tasks" USING btree ("project_id","key") WHERE key is not null;--> statement-breakpoint
CREATE INDEX "tasks_by_thread" ON "agent_mail"."tasks" USING btree ("project_id","thread_id","id") WHERE thread_id is not null;--> statement-breakpoint
CREATE INDEX "tasks_ready_by_priority" ON "agent_mail"."tasks" USING btree ("project_id","priority","id") WHERE ready;--> statement-breakpoint
CREATE INDEX "tasks_unready_by_priority" ON "agent_mail"."tasks" USING btree ("project_id","priority","id") WHERE status = 'pending' and not ready;--> statement-breakpoint
CREATE INDEX "tasks_pending_by_assignee" ON "agent_mail"."tasks" USING btree ("project_id","assignee","id") WHERE status = 'pending' and assignee is not null;--> statement-breakpoint
CREATE INDEX "tasks_returned" ON "agent_mail"."tasks" USING btree ("project_id") WHERE returned_until is not null;--> statement-breakpoint
CREATE INDEX "tasks_with_unchecked_dependents" ON "agent_mail"."tasks" USING btree ("project_id") WHERE unchecked_dependents is not null;--> statement-breakpoint
CREATE INDEX "tasks_ready_by_assignee" ON "agent_mail"."tasks" USING btree ("project_id","assignee","priority","id") WHERE ready;--> statement-breakpoint
ALTER TABLE "agent_mail"."tasks" ADD CONSTRAINT "tasks_in_review_have_reviewer" CHECK (status <> 'in_review' or (owner is not null and reviewer is not null));--> statement-breakpoint
-- A task from before this table has only its latest outcome, and perhaps a claim that still runs. Events, unless pruned,
-- say who and when, and how its other claims ended. The function stays, because a format 1 import needs it too.
CREATE FUNCTION "agent_mail"."fill_in_attempts"(project_ids bigint[]) RETURNS void LANGUAGE sql SET enable_nestloop = off AS $$
  with history as (
    select project_id, (data->>'task_id')::integer as task_id, cursor, type, agent_name, ts,
      case when type = 'task.finished' then data->>'status' else data->>'cause' end as outcome,
      max(ts) filter (where type = 'task.claimed') over of_task as claimed_ts,
      case when lag(type) over of_task = 'task.claimed' then lag(agent_name) over of_task end as claimer
    from agent_mail.events
    where project_id = any(project_ids) and type in ('task.claimed', 'task.finished', 'task.requeued')
    window of_task as (partition by project_id, data->>'task_id' order by cursor)),
  endings as (
    select distinct on (project_id, task_id) * from history where outcome in ('completed', 'failed', 'given_back')
    order by project_id, task_id, cursor desc),
  starts as (select project_id, task_id, max(claimed_ts) as ts from history group by 1, 2),
  finishers as (select project_id, task_id, min(agent_name) as name from agent_mail.claims where outcome is not null group by 1, 2),
  known as (
    select *, status in ('completed', 'failed') or num_nonnulls(result, error, evidence) > 0 as has_outcome
    from agent_mail.tasks where project_id = any(project_ids)),
  found (project_id, task_id, cursor, agent_name, started_ts, ended_ts, outcome, result, error, evidence) as (
    select t.project_id, t.id, coalesce(e.cursor, 0),
      coalesce(e.agent_name, case when t.status in ('completed', 'failed') then t.owner end, f.name, t.creator),
      e.claimed_ts, coalesce(e.ts, t.updated_ts),
      case when t.status in ('completed', 'failed') then t.status else coalesce(e.outcome, 'given_back') end,
      t.result, t.error, t.evidence
    from known t
      left join endings e on (e.project_id, e.task_id) = (t.project_id, t.id)
      left join finishers f on (f.project_id, f.task_id) = (t.project_id, t.id)
    where t.has_outcome
    union all
    select t.project_id, t.id, h.cursor, h.claimer, h.claimed_ts, h.ts,
      case h.outcome when 'reopened' then 'taken_back' else h.outcome end, null, null, null
    from known t
      join history h on (h.project_id, h.task_id) = (t.project_id, t.id)
      left join endings e on (e.project_id, e.task_id) = (t.project_id, t.id)
    where h.claimer is not null and h.outcome is not null and not (t.has_outcome and h.cursor is not distinct from e.cursor)
    union all
    select t.project_id, t.id, null, t.owner, s.ts, null, null, null, null, null
    from known t left join starts s on (s.project_id, s.task_id) = (t.project_id, t.id)
    where t.status = 'in_progress')
  insert into agent_mail.attempts (project_id, task_id, number, agent_name, started_ts, ended_ts, outcome, result, error, evidence)
  select project_id, task_id, row_number() over (partition by project_id, task_id order by cursor nulls last),
    agent_name, started_ts, ended_ts, outcome, result, error, evidence
  from found;
$$;--> statement-breakpoint
SELECT "agent_mail"."fill_in_attempts"(array(SELECT "id"::bigint FROM "agent_mail"."projects"));
