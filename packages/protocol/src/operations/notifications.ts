import * as z from 'zod';
import { NOTIFY_FORMATS } from '../limits.ts';
import { declare } from '../operation.ts';

export const notificationOperations = {
  read_notifications: declare({
    method: 'GET',
    path: '/v1/notifications',
    purpose:
      "Say whether the server posts notifications, and how that is going. It never gives the receiver's address.",
    effect: 'read',
    access: 'admin',
    tool: 'none',
    input: z.strictObject({}),
    output: z.object({
      format: z.enum(NOTIFY_FORMATS).nullable().describe('Null if the server has no receiver'),
      inbox_url: z.string().describe('Where their links lead'),
      waiting: z.int().describe('How many have not been delivered yet'),
      failure: z.string().nullable().describe('Why a post that is being retried last failed'),
    }),
  }),

  send_test_notification: declare({
    method: 'POST',
    path: '/v1/notifications/test',
    purpose: "Post a test to the server's receiver, once, and say whether it was taken.",
    effect: 'write',
    access: 'admin',
    tool: 'none',
    input: z.strictObject({}),
    output: z.object({ delivered: z.boolean(), failure: z.string().nullable() }),
  }),
};
