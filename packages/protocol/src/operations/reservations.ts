import * as z from 'zod';
import { unmergedFields } from '../checkout-records.ts';
import * as field from '../fields.ts';
import { LIMITS } from '../limits.ts';
import { declare, PROJECT_PATH as P } from '../operation.ts';
import { Conflict, Handover, pageOf, Reservation, warnings } from '../records.ts';

const ownReservations = {
  project_key: field.projectKey,
  agent_name: field.agentName,
  paths: field.patterns.optional(),
  file_reservation_ids: field.ids.optional(),
  links: field.links.optional(),
};

const fileNames = z.array(field.identifier(4096)).max(LIMITS.checkedFiles).describe('File names, not globs');

export const reservationOperations = {
  file_reservation_paths: declare({
    method: 'POST',
    path: `${P}/reservations`,
    purpose:
      'Reserve files before you edit them; release them when done. If granted is empty, do not edit. Follow the advice in unmerged first.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      paths: field.patterns.min(1, 'is empty; name a file, folder or glob').describe('Files, folders or globs'),
      ttl_seconds: field.durationSeconds.default(3600).describe('3600 by default'),
      exclusive: z.boolean().default(true),
      reason: field.note.optional(),
      wait_seconds: field.waitSeconds.describe('Up to 50'),
      notify: z.boolean().default(false).describe('If refused, mail me when free'),
      links: field.links.optional(),
    }),
    output: z.object({
      granted: z.array(Reservation),
      conflicts: z.array(Conflict),
      handovers: z.array(Handover),
      ...unmergedFields,
    }),
  }),

  renew_file_reservations: declare({
    method: 'POST',
    path: `${P}/reservations/renew`,
    purpose: 'Extend your reservations: all, or those given.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'agent_name',
    input: z.strictObject({
      ...ownReservations,
      extend_seconds: field.durationSeconds.default(1800).describe('1800 by default'),
    }),
    output: z.object({ renewed: z.int(), file_reservations: z.array(Reservation), warnings }),
  }),

  release_file_reservations: declare({
    method: 'POST',
    path: `${P}/reservations/release`,
    purpose:
      'Release your reservations: all, or those given. Commit first: the next holder sees note and commit. A request_id among the ids withdraws that wait.',
    effect: 'write',
    access: 'agent',
    tool: 'worker',
    actor: 'agent_name',
    input: z.strictObject({ ...ownReservations, note: field.note.optional(), commit: field.text(200).optional() }),
    output: z.object({
      released: z.int(),
      withdrawn: z.int().optional().describe('The requests among the ids'),
      released_at: z.string(),
      warnings,
    }),
  }),

  force_release_file_reservation: declare({
    method: 'POST',
    path: `${P}/reservations/{file_reservation_id}/revoke`,
    purpose: 'Revoke the reservation, lock or request of an agent that is gone or stuck.',
    effect: 'write',
    destructive: true,
    access: 'agent',
    tool: 'default',
    actor: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      file_reservation_id: field.id,
      agent_name: field.agentName.describe('Who asks'),
      note: field.note.optional(),
    }),
    output: Reservation,
  }),

  list_file_reservations: declare({
    method: 'GET',
    path: `${P}/reservations`,
    purpose: 'List who holds which files, oldest first.',
    effect: 'read',
    access: 'read',
    tool: 'default',
    input: z.strictObject({
      project_key: field.projectKey,
      active_only: z.boolean().default(true),
      holder: field.agentName.optional(),
      since_ts: field.instant.optional().describe('Leave out those that ended before'),
      limit: field.limit(500),
      after_id: field.position.optional(),
    }),
    output: pageOf(Reservation),
  }),

  check_file_reservations: declare({
    method: 'POST',
    path: `${P}/reservations/check`,
    purpose: 'Which of these files another agent holds exclusively.',
    effect: 'read',
    access: 'read',
    tool: 'default',
    target: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName.optional(),
      files: fileNames,
      links: field.links.optional(),
    }),
    output: z.object({
      conflicts: z.array(Conflict),
      holders_elsewhere: z
        .array(z.string())
        .optional()
        .describe('With Agent-Mail-Checkout: the holders that have worked only in other checkouts during their hold'),
      ...unmergedFields,
    }),
  }),

  preview_reservation: declare({
    method: 'GET',
    path: `${P}/reservations/preview`,
    purpose:
      'What would refuse an exclusive reservation of this path to an agent that holds nothing: up to 50 reservations, or else a wait that comes first. Takes nothing.',
    effect: 'read',
    access: 'read',
    tool: 'none',
    input: z.strictObject({
      project_key: field.projectKey,
      path: field.patterns.element.describe('A file, folder or glob'),
    }),
    output: z.object({ conflicts: z.array(Conflict) }),
  }),

  reserve_edited_files: declare({
    method: 'POST',
    path: `${P}/reservations/edited`,
    purpose:
      'Reserve files automatically, for an agent that is about to edit them. With any conflict, none is reserved.',
    effect: 'write',
    access: 'agent',
    tool: 'none',
    actor: 'agent_name',
    input: z.strictObject({ project_key: field.projectKey, agent_name: field.agentName, files: fileNames }),
    output: z.object({ conflicts: z.array(Conflict) }),
  }),

  release_edited_files: declare({
    method: 'POST',
    path: `${P}/reservations/edited/release`,
    purpose: "End an agent's automatic reservations, or pass them to another agent.",
    effect: 'write',
    access: 'agent',
    tool: 'none',
    target: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName,
      files: fileNames.optional().describe('Default: all'),
      successor: field.agentName.optional().describe('The agent that takes them'),
    }),
    output: z.object({ released: z.int() }),
  }),

  release_committed_files: declare({
    method: 'POST',
    path: `${P}/reservations/committed`,
    purpose: 'End the automatic reservations of files that have been committed in the checkout of Agent-Mail-Checkout.',
    effect: 'write',
    access: 'agent',
    tool: 'none',
    input: z.strictObject({ project_key: field.projectKey, files: fileNames }),
    output: z.object({ released: z.int() }),
  }),

  report_changed_files: declare({
    method: 'POST',
    path: `${P}/reservations/changed`,
    purpose:
      'Mail the holders of files that have changed in the checkout of Agent-Mail-Checkout, if they work in another.',
    effect: 'write',
    access: 'agent',
    tool: 'none',
    target: 'agent_name',
    input: z.strictObject({
      project_key: field.projectKey,
      agent_name: field.agentName.optional().describe('Whose command was running'),
      files: fileNames,
    }),
    output: z.object({ mailed: z.array(z.string()) }),
  }),
};
