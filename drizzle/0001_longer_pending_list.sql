ALTER INDEX "agent_mail"."messages_by_word" RESET (gin_pending_list_limit);
