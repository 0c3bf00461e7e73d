import { argumentsOf, operations, validate } from '@agent-mail/protocol';
import * as z from 'zod';
import { AFTER_ID, fitPage } from '../results/page.ts';
import { invoke } from '../tool.ts';
import type { OverridesByOperation } from '../tools/operation-tool.ts';
import { everyRow } from './every-row.ts';

const expiring = z.object({ expiring_within_minutes: z.number().min(0).optional() });
const listInput = operations.list_file_reservations.input.extend(expiring.shape);

export const expiringOverrides: OverridesByOperation = {
  list_file_reservations: {
    unlisted: argumentsOf({ input: expiring }),
    async run(sent, call) {
      const { expiring_within_minutes: minutes, limit, after_id = 0, ...filter } = validate(listInput, sent);
      if (minutes === undefined) return fitPage(await invoke('list_file_reservations', sent, call), AFTER_ID, call);
      const latest = Date.now() + minutes * 60_000;
      const live = await everyRow('list_file_reservations', { ...filter, active_only: true }, call);
      const due = live.filter(
        ({ id, expires_ts }) => Number(id) > after_id && Date.parse(String(expires_ts)) <= latest,
      );
      return fitPage({ items: due.slice(0, limit), has_more: due.length > limit }, AFTER_ID, call);
    },
  },
};
