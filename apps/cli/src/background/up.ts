import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Command } from 'commander';
import manifest from '../../../../package.json' with { type: 'json' };
import { clientFor, ONE_QUICK_TRY } from '../connection.ts';
import { CommandError, EXIT } from '../exit-codes.ts';
import { namesStorage, type ServeOptions, type ServeSettings, settingsOf } from '../operator/settings.ts';
import { print, warn } from '../output/print.ts';
import { explain } from '../output/system-error.ts';
import { type ServerAddress, serverAddress } from '../server-address.ts';
import { thisInstallation } from '../setup/launcher.ts';
import { isSameServer } from './address.ts';
import { exportBeforeUpgrade } from './backup.ts';
import { runsAnotherBuild } from './build.ts';
import { inControl, isServerAlive, stopServer } from './control.ts';
import { pathOf } from './files.ts';
import { refuseIfCutOff, thisNetwork } from './network.ts';
import { type Recipe, readRecord, type ServerRecord, writeRecord } from './record.ts';
import { type Started, startInBackground, variablesMatching } from './start.ts';

interface Plan {
  recipe: Recipe;
  earlier?: ServerRecord;
  mustExist: boolean;
}

const FOR_POSTGRES = /^(PG\w+|NODE_EXTRA_CA_CERTS)$/;

/** They go with the URL: a shell that does not give it may have PGDATABASE for some other application. */
function variablesFor({ storage }: ServeSettings, isNamed: boolean, earlier?: ServerRecord): Recipe['variables'] {
  if (!('databaseUrl' in storage)) return {};
  const kept = isDeepStrictEqual(storage, earlier?.settings.storage) ? earlier?.variables : undefined;
  return { ...kept, ...(isNamed && variablesMatching(FOR_POSTGRES)) };
}

/** A receiver of one's own may have a certificate that only these vouch for. */
function variablesForReceiver({ notify }: ServeSettings, earlier?: ServerRecord): Recipe['variables'] {
  const file = process.env.NODE_EXTRA_CA_CERTS ?? earlier?.variables.NODE_EXTRA_CA_CERTS;
  return notify && file ? { NODE_EXTRA_CA_CERTS: file } : {};
}

const isAlike = (a: Recipe, b: Recipe) =>
  JSON.stringify([a.settings, a.variables]) === JSON.stringify([b.settings, b.variables]);

const asAdmin = (url: string, { adminToken }: ServeSettings): ServerAddress => ({
  url,
  token: adminToken ?? serverAddress(undefined).token,
});

function remember(recipe: Recipe, { url, location }: Pick<Started, 'url' | 'location'>): void {
  // `--port 0` has taken a free port, which a restart must take again.
  const settings = { ...recipe.settings, port: Number(new URL(url).port || 80) };
  const fresh = { network: thisNetwork(), isWanted: true, lastRestartMs: 0, failedRestarts: 0 };
  writeRecord({ ...recipe, settings, url, location, ...fresh });
}

async function start({ recipe, earlier, mustExist }: Plan): Promise<void> {
  const record = (started: Started) => remember(recipe, started);
  const { url, location, banner } = await startInBackground(recipe, { mustExist, record });
  print(`${banner}\nIt runs in the background until "agent-mail down", and logs to ${pathOf('log')}.`);
  if (earlier && earlier.location !== location)
    warn(`Its data was in ${earlier.location}, and that has not come along.`);
  if (earlier && !isSameServer(url, earlier.url)) warn(`It was at ${earlier.url}, where wired checkouts still look.`);
}

/** Nothing proves which process such a server is, so it is the person who stops it. */
async function refuseIfServed({ settings }: Recipe): Promise<void> {
  if (settings.port === 0) return;
  const address = asAdmin(`http://127.0.0.1:${settings.port}`, settings);
  const health = await clientFor({ url: address.url }, ONE_QUICK_TRY)
    .health_check()
    .catch(() => undefined);
  if (health?.status !== 'ok') return;
  if (health.version !== manifest.version) await exportBeforeUpgrade(address);
  throw new CommandError(
    `Agent Mail ${health.version} is running at ${address.url}, and "up" did not start it. Stop it, and run "agent-mail up" with the flags that it had.`,
  );
}

async function requireAnswer({ url }: ServerRecord): Promise<void> {
  await clientFor({ url }, ONE_QUICK_TRY)
    .liveness_check()
    .catch(() => {
      throw new CommandError(
        `The server's process is alive, but ${url} does not answer. Unless a sandbox is in the way, run "agent-mail down", and then this again.`,
        EXIT.away,
      );
    });
}

async function goBackTo(earlier: ServerRecord): Promise<void> {
  await startInBackground(earlier, { mustExist: true }).then(
    () => warn('The new start failed, so the server has been started with its earlier settings.'),
    (error) => warn(`The server is stopped, since its earlier settings do not start either. ${explain(error)}`),
  );
}

async function update(running: ServerRecord, plan: Plan): Promise<void> {
  await requireAnswer(running);
  const isUpgrade = runsAnotherBuild();
  if (!isUpgrade && isAlike(running, plan.recipe)) {
    remember(plan.recipe, running);
    return print(`Agent Mail is running already, at ${running.url}.`);
  }
  if (isUpgrade) await exportBeforeUpgrade(asAdmin(running.url, running.settings));
  await stopServer();
  await start(plan).catch(async (error) => {
    await goBackTo(running);
    throw error;
  });
}

export function runUp(options: ServeOptions, command: Command): Promise<void> {
  return inControl(async () => {
    const earlier = readRecord();
    const settings = settingsOf(options, command, earlier?.settings);
    const isNamed = namesStorage(options);
    const variables = { ...variablesForReceiver(settings, earlier), ...variablesFor(settings, isNamed, earlier) };
    // The server runs in another folder.
    if (variables.NODE_EXTRA_CA_CERTS) variables.NODE_EXTRA_CA_CERTS = resolve(variables.NODE_EXTRA_CA_CERTS);
    const recipe = { command: thisInstallation(), settings, variables };
    const plan = { recipe, earlier, mustExist: earlier !== undefined && !isNamed };
    if (isServerAlive()) {
      if (earlier) return update(earlier, plan);
      throw new CommandError('The running server\'s settings have gone. Run "agent-mail down" first.');
    }
    if (earlier) refuseIfCutOff(earlier.network);
    await refuseIfServed(recipe);
    await start(plan);
  });
}
