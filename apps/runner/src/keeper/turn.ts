import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { realPath } from '@agent-mail/checkout';
import { shorten } from '@agent-mail/protocol';
import { endLeftoverProcesses } from '../processes/end-group.ts';
import { identify } from '../processes/process-table.ts';
import { builtInProviders } from '../providers/built-in.ts';
import type { TurnOptions } from '../providers/provider.ts';
import { Transcript } from '../providers/transcript.ts';
import { messageOf } from '../service/connection.ts';
import type { Ending } from '../service/report-end.ts';
import { replaceFile } from '../state/files.ts';
import type { Worker } from '../state/worker.ts';
import type { RunnerTimings } from '../timings.ts';
import { isDirectory } from '../workspace/allowed.ts';
import { summarizeDiff } from '../workspace/worktree.ts';
import { environmentFor, environmentMarkerOf, toolVariablesIn } from './environment.ts';
import { promptFor } from './prompt.ts';
import { isOpen } from './questions.ts';
import { redact } from './redact.ts';
import { type Exit, runProgram } from './run-program.ts';

const MESSAGE_CHARACTERS = 2000;
const TOOL_CHARACTERS = 300;

/** How to run `agent-mail` again. */
export interface OwnCommand {
  command: string;
  args: string[];
}

export interface KeeperContext {
  self: OwnCommand;
  timings: RunnerTimings;
  /** Aborted when the worker is to stop. */
  stop: AbortSignal;
}

function optionsFor({ record }: Worker, self: OwnCommand, env: NodeJS.ProcessEnv): TurnOptions {
  const { conversation, workspace, model, effort, launch, timeout_sec } = record;
  const tools = {
    ...self,
    args: [...self.args, 'mcp', '--tools', 'worker', '--results', 'brief'],
    variables: toolVariablesIn(env),
  };
  return {
    conversation,
    workspace,
    model,
    effort,
    permissions: launch.permissions,
    timeoutSeconds: timeout_sec,
    tools,
  };
}

function noteLine(worker: Worker, transcript: Transcript, line: string): void {
  const { message, tools = [], warning } = transcript.add(line);
  const { conversation } = transcript;
  if (conversation && conversation !== worker.record.conversation) worker.update({ conversation });
  if (message?.trim()) worker.emit({ type: 'message', text: shorten(message, MESSAGE_CHARACTERS) });
  for (const tool of tools) worker.emit({ type: 'tool', text: shorten(tool, TOOL_CHARACTERS) });
  if (warning) worker.warn(shorten(warning, TOOL_CHARACTERS));
}

function endingOf({ record: { provider, timeout_sec } }: Worker, exit: Exit, transcript?: Transcript): Ending {
  if (exit.cause === 'stopped') return { state: 'cancelled' };
  const next = 'Its files are kept, and worker_followup continues it.';
  if (exit.cause === 'timed_out') {
    const last = transcript?.error ? ` Its last error: ${transcript.error}` : '';
    return { state: 'failed', error: `The turn reached its timeout of ${timeout_sec} s and was ended. ${next}${last}` };
  }
  if (exit.signal) return { state: 'interrupted', error: `${provider} was ended by ${exit.signal}. ${next}` };
  const detail = transcript?.error ?? stripVTControlCharacters(exit.stderr);
  const failure = (what: string): Ending => ({
    state: 'failed',
    error: `${provider} ${what}${detail ? `: ${detail}` : '.'}`,
  });
  if (exit.code !== 0) return failure(`exited with code ${exit.code}`);
  if (transcript && (transcript.error || !transcript.finished)) return failure('exited without finishing its turn');
  return { state: 'completed' };
}

/** Runs the provider once and leaves the turn's artifacts. */
export async function runTurn(worker: Worker, { self, stop, timings }: KeeperContext): Promise<Ending> {
  const { workspace, launch, timeout_sec } = worker.record;
  if (!isDirectory(workspace) || (await realPath(workspace)) !== workspace) {
    return { state: 'failed', error: `The workspace ${workspace} is gone, or has become a link. Start a new worker.` };
  }
  const provider = builtInProviders.get(worker.record.provider);
  const transcript = provider && new Transcript(provider);
  const env = environmentFor(worker);
  const options = optionsFor(worker, self, env);
  const prompt = redact(promptFor(worker), env.AGENT_MAIL_TOKEN);
  mkdirSync(worker.turnFolder(), { recursive: true });
  writeFileSync(worker.turnFile('prompt'), prompt);

  const exit = await runProgram({
    program: launch.program,
    args: provider?.arguments(options) ?? [],
    cwd: workspace,
    env: { ...env, ...provider?.environment?.(options, env) },
    input: provider?.input?.(prompt) ?? prompt,
    files: { output: worker.turnFile('output'), stderr: worker.turnFile('stderr') },
    timeoutSeconds: timeout_sec,
    killGraceMs: timings.killGraceMs,
    stop,
    onStart(pid) {
      const carried = { briefed: true, followup: undefined, questions: worker.record.questions.filter(isOpen) };
      worker.moveTo('running', { ...carried, process: identify(pid) });
    },
    onLine: transcript && ((line) => noteLine(worker, transcript, line)),
  }).catch((error) => {
    if (!error.syscall?.startsWith('spawn')) throw error;
    throw new Error(`${launch.program} could not be started (${error.code}). Check it, and the #! line of a script.`);
  });

  if (exit.cause !== 'exited' || exit.signal)
    await endLeftoverProcesses(undefined, environmentMarkerOf(worker), timings.killGraceMs);
  worker.update({ process: undefined });
  if (!transcript) copyFileSync(worker.turnFile('output'), worker.turnFile('response'));
  else if (transcript.response) replaceFile(worker.turnFile('response'), transcript.response);
  await writeDiffSummary(worker);
  return endingOf(worker, exit, transcript);
}

export async function writeDiffSummary(worker: Worker): Promise<void> {
  const summary = await summarizeDiff(worker.record).catch((error) => `No summary: ${messageOf(error)}\n`);
  mkdirSync(worker.turnFolder(), { recursive: true });
  replaceFile(worker.turnFile('diff_summary'), summary);
}
