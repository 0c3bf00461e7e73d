import { closeSync, existsSync, mkdirSync, openSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { type EventDetails, EventLog } from './event-log.ts';
import { readIfPresent, replaceFile } from './files.ts';
import type { WorkerRecord, WorkerState } from './record.ts';

export const TURN_FILES = {
  prompt: 'prompt.md',
  output: 'output.log',
  stderr: 'stderr.log',
  response: 'response.md',
  diff_summary: 'diff-summary.txt',
} as const;

const WARNINGS_KEPT = 10;

const folderOf = (stateDir: string, id: string) => join(stateDir, 'workers', id);

function readRecord(folder: string): WorkerRecord | undefined {
  try {
    const record = JSON.parse(readIfPresent(join(folder, 'worker.json')) ?? 'null');
    return typeof record?.source === 'string' && Array.isArray(record.questions) ? record : undefined;
  } catch {
    return undefined;
  }
}

/** A worker's folder. Anyone may read it; only the holder of its lock changes the record. */
export class Worker {
  readonly stateDir: string;
  readonly id: string;
  readonly folder: string;
  record: WorkerRecord;

  constructor(stateDir: string, record: WorkerRecord) {
    this.stateDir = stateDir;
    this.id = record.worker_id;
    this.folder = folderOf(stateDir, this.id);
    this.record = record;
  }

  static load(stateDir: string, id: string): Worker | undefined {
    const record = readRecord(folderOf(stateDir, id));
    return record && new Worker(stateDir, record);
  }

  /** Oldest first. */
  static loadAll(stateDir: string): Worker[] {
    const folder = join(stateDir, 'workers');
    return (existsSync(folder) ? readdirSync(folder) : [])
      .flatMap((id) => Worker.load(stateDir, id) ?? [])
      .sort((a, b) => a.record.created_ts.localeCompare(b.record.created_ts));
  }

  createFolder(task: string): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    replaceFile(this.file('task.md'), task);
  }

  file(...names: string[]): string {
    return join(this.folder, ...names);
  }

  turnFolder(turn = this.record.turn): string {
    return this.file('turns', String(turn));
  }

  turnFile(name: keyof typeof TURN_FILES, turn = this.record.turn): string {
    return join(this.turnFolder(turn), TURN_FILES[name]);
  }

  reload(): WorkerRecord {
    this.record = readRecord(this.folder) ?? this.record;
    return this.record;
  }

  update(changes: Partial<WorkerRecord>): void {
    this.record = { ...this.record, ...changes };
    replaceFile(this.file('worker.json'), `${JSON.stringify(this.record, null, 2)}\n`);
  }

  emit(details: EventDetails): void {
    const { worker_id, turn } = this.record;
    new EventLog(this.stateDir).append({ worker_id, turn, ts: new Date().toISOString(), ...details });
  }

  moveTo(state: WorkerState, changes: Partial<WorkerRecord> = {}, response?: string): void {
    this.update({ ...changes, state });
    this.emit({ type: 'state', state, error: this.record.error, response });
  }

  warn(text: string): void {
    if (this.record.warnings.includes(text)) return;
    this.update({ warnings: [...this.record.warnings, text].slice(-WARNINGS_KEPT) });
    this.emit({ type: 'warning', text });
  }

  /**
   * The descriptor that holds the lock, if it was free. The kernel ties the lock to the open file, so a child that
   * inherits the descriptor takes it over without a gap, and any kind of death frees it.
   */
  tryLock(): number | undefined {
    const descriptor = openSync(this.file('lock'), 'a+');
    if (tryLock(descriptor)) return descriptor;
    closeSync(descriptor);
    return undefined;
  }

  get stopRequested(): boolean {
    return existsSync(this.file('stop'));
  }

  set stopRequested(requested: boolean) {
    if (requested) writeFileSync(this.file('stop'), '');
    else rmSync(this.file('stop'), { force: true });
  }
}
