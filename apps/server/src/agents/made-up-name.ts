import { randomInt } from 'node:crypto';
import type { ProjectWrite } from '../events/project-write.ts';
import { Roster } from './roster.ts';

const FIRST = `Amber Azure Blue Bold Bright Calm Clear Coral Crisp Gold Green Grey Indigo Ivory Jade Keen Lilac Misty
  Olive Plum Quiet Red Rust Sage Silver Swift Teal Violet Warm Wild`.split(/\s+/);
const SECOND = `Bay Birch Brook Canyon Cedar Cliff Cloud Cove Dune Elm Fern Field Fjord Glade Grove Harbor Hill Isle
  Lake Maple Marsh Meadow Oak Peak Pine Reef Ridge River Stone Vale`.split(/\s+/);

const pick = (words: string[]) => words[randomInt(words.length)];

/** A name like `BlueLake` that no agent of the project has had. Numbers come in once the pairs run short. */
export async function makeUpName(tx: ProjectWrite): Promise<string> {
  for (let round = 0; ; round += 1) {
    const names = Array.from(
      { length: 40 },
      () => `${pick(FIRST)}${pick(SECOND)}${round ? randomInt(10 ** round) : ''}`,
    );
    const used = await Roster.load(tx, tx.projectId, names);
    const free = names.find((name) => !used.find(name));
    if (free) return free;
  }
}
