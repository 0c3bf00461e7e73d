import { briefRecord } from '../brief/record.ts';
import { withAliases } from '../existing-callers/result-aliases.ts';
import type { JsonObject } from '../json.ts';
import type { Call } from '../tool.ts';

/** A record in the form that its caller has asked for. Doing this twice changes nothing more. */
export function present(record: JsonObject, call: Call): JsonObject {
  return call.isBrief ? briefRecord(record, call.input ?? {}) : withAliases(record, call);
}
