import type { Output } from '@agent-mail/protocol';
import type { JsonObject } from '../json.ts';
import { type Call, invoke } from '../tool.ts';

/** A model gets the thread that it meant, and the warning that says so. A script, which reads no warning, does not. */
export async function readMeantThread(input: JsonObject, call: Call): Promise<Output<'read_thread'>> {
  const page = await invoke('read_thread', input, call);
  if (page.meant_thread_id === undefined || call.isScript) return page;
  const meant = await invoke('read_thread', { ...input, thread_id: page.meant_thread_id }, call);
  return { ...meant, warnings: page.warnings?.map((warning) => `${warning} That one is shown.`) };
}
