import { statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { type Checkout, findCheckout, realPath } from '@agent-mail/checkout';
import { readCheckoutSettings } from '../checkout-settings.ts';
import { variable } from '../environment.ts';
import { CommandError } from '../exit-codes.ts';

/** A project, and where on this machine the caller stands in it. */
export interface Place {
  /** What the server knows the project by. It is the same from every worktree, symlink and subfolder. */
  key: string;
  /** The local directory that the project's paths start from, if there is one. */
  root?: string;
  /** From `root` to where relative paths start: '' or 'a/b'. */
  subfolder: string;
  checkout?: Checkout;
}

export function isLocalDirectory(path: string): boolean {
  try {
    return isAbsolute(path) && statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The part of a real path beneath a real folder: '' for the folder itself, and nothing for a path outside it. */
export function beneath(folder: string, path: string): string | undefined {
  const start = folder.endsWith('/') ? folder : `${folder}/`;
  return `${path}/`.startsWith(start) ? path.slice(start.length) : undefined;
}

export function placeOfCheckout(checkout: Checkout): Place {
  const key = readCheckoutSettings(checkout).project ?? checkout.repository;
  return { key, root: checkout.root, subfolder: checkout.subfolder, checkout };
}

/** A directory of this machine is resolved. Any other key is the server's to judge. */
export async function placeOfKey(key: string): Promise<Place> {
  if (!isLocalDirectory(key)) return { key, subfolder: '' };
  const checkout = await findCheckout(key);
  if (checkout) return placeOfCheckout(checkout);
  const root = await realPath(key);
  return { key: root, root, subfolder: '' };
}

/** A key as someone typed it, where `.` and `../x` are directories. */
export function typedKey(text: string, directory: string): string {
  if (text.trim() === '') throw new CommandError('--project is empty. Name a project, or leave the flag out.');
  return /^\.\.?([\\/]|$)/.test(text) ? resolve(directory, text) : text;
}

/**
 * The place of whoever works in `directory` and means the project `key`. The checkout there holds that project's code,
 * unless the key names a plain folder, or another repository of which this one is not declared a clone.
 */
export async function placeWithin(key: string, directory: string, { isClone = false } = {}): Promise<Place> {
  const [named, here] = await Promise.all([placeOfKey(key), findCheckout(directory)]);
  const isSameCode = named.checkout?.repository === here?.repository || (isClone && named.checkout?.subfolder === '');
  if (here && (!named.root || isSameCode)) {
    return { key: named.key, root: here.root, subfolder: here.subfolder, checkout: here };
  }
  const subfolder = named.root && beneath(named.root, await realPath(directory));
  return { ...named, subfolder: subfolder ?? named.subfolder };
}

/** The project of `--project`, else of AGENT_MAIL_PROJECT, else of the directory. */
export function findPlace(directory: string, flag?: string): Promise<Place> {
  if (flag !== undefined) return placeOfKey(typedKey(flag, directory));
  const key = variable('AGENT_MAIL_PROJECT')?.trim();
  return key ? placeWithin(typedKey(key, directory), directory, { isClone: true }) : placeOfKey(directory);
}
