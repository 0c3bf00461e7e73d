ALTER TABLE "agent_mail"."agents" DROP CONSTRAINT "agents_have_reason_when_stopped";--> statement-breakpoint
ALTER TABLE "agent_mail"."agents" ADD COLUMN "error" text;--> statement-breakpoint
ALTER TABLE "agent_mail"."agents" ADD CONSTRAINT "agents_have_reason_when_stopped" CHECK (state = 'failed' or ((state in ('blocked', 'hil')) = (reason is not null) and error is null));