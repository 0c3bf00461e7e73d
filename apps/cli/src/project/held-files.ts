import type { Conflict, Input, Output } from '@agent-mail/protocol';
import { isRefusal } from '../exit-codes.ts';

type Check = Input<'check_file_reservations'>;

export interface Checker {
  check_file_reservations(input: Check): Promise<Output<'check_file_reservations'>>;
}

/** Few enough to stay within the size of a request with names of any usual length. */
const FILES_IN_A_CALL = 5000;
const ABOUT_ONE_FILE = ['path_outside_project', 'invalid_pattern', 'too_large'];

async function inHalves(checker: Checker, input: Check): Promise<Conflict[]> {
  const middle = Math.ceil(input.files.length / 2);
  return [
    ...(await heldFiles(checker, { ...input, files: input.files.slice(0, middle) })),
    ...(await heldFiles(checker, { ...input, files: input.files.slice(middle) })),
  ];
}

/**
 * The files that another agent holds. Where there is no project there are none, a name that is not registered holds
 * nothing itself, and one file that the server cannot place does not excuse the others.
 */
export async function heldFiles(checker: Checker, input: Check): Promise<Conflict[]> {
  if (input.files.length === 0) return [];
  if (input.files.length > FILES_IN_A_CALL) return inHalves(checker, input);
  try {
    return (await checker.check_file_reservations(input)).conflicts;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (error.code === 'project_not_found') return [];
    if (input.agent_name !== undefined && ['agent_not_found', 'invalid_input'].includes(error.code)) {
      return heldFiles(checker, { ...input, agent_name: undefined });
    }
    if (!ABOUT_ONE_FILE.includes(error.code)) throw error;
    return input.files.length > 1 ? inHalves(checker, input) : [];
  }
}
