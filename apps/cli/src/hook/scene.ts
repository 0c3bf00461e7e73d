import { findCheckout } from '@agent-mail/checkout';
import { variable } from '../environment.ts';
import { findPlace, type Place, placeWithin, typedKey } from '../project/place.ts';
import { serverAddress } from '../server-address.ts';
import type { Identity } from './identity.ts';
import { type LightClient, lightClient } from './light-client.ts';

/** The project and the server of the agent that a hook runs for. */
export interface Scene {
  place: Place;
  url: string;
  client: LightClient;
}

export async function sceneOf(directory: string, identity: Identity | undefined): Promise<Scene> {
  const key = identity?.project === variable('AGENT_MAIL_PROJECT') ? undefined : identity?.project;
  const place = await (key ? placeWithin(typedKey(key, directory), directory) : findPlace(directory));
  const address = serverAddress(place.checkout ?? (await findCheckout(directory)));
  return { place, url: address.url, client: lightClient(address) };
}
