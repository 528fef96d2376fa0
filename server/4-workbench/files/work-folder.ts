import { Mutex } from 'async-mutex';
import { SYSTEM } from '@/lib/actors';
import type { Actor } from '@/lib/contract/actor';
import { checkLimits, FILE_LIMITS } from '@/lib/files/limits';
import { isPlainPath } from '@/lib/files/paths';
import { messageOf, Refusal } from '@/lib/refusal';
import { shorten } from '@/lib/text';
import { inBackground } from '@/server/1-core/log';
import { pace } from '@/server/1-core/pace';
import { decodeText, encodeText, type TextFile } from '@/server/1-core/text-file';
import { hashOf, type Edits, type Revision } from '@/server/2-store/revision';
import type { Child } from '@/server/3-sandbox/child';
import type { Mirror, Scan, ShellRequest } from '@/server/3-sandbox/mirror';
import type { EventLog } from '../event-log';
import { readWritten, type WrittenFiles } from '../outputs/collect';
import { mergeTexts } from './merge';
import type { Workspace } from './workspace';

type Writer = Actor | 'program';

// While the program and a shell both run, frequent scans tell their changes apart.
const MIN_SCAN_INTERVAL_MS = 250;
const INTERVAL_PER_SCAN_TIME = 20;
const SYNC_ATTEMPTS = 3;

/**
 * The folder that pdb and the shell share. What is changed from a shell becomes a revision; what
 * the debugged program writes does not. The two are told apart by which of them has run since the
 * last scan. If both have, a change is an edit unless the program has written that file before.
 */
export class WorkFolder {
  private readonly lock = new Mutex();
  /** Who was last given a command or a key. */
  private lastWriter: Writer = 'program';
  /** Who is credited with the shell's changes. */
  private shellUser?: Actor;
  private openShells = 0;
  /** Also true while a background job outlives its shell. */
  private hasShell = false;
  private isProgramRunning = false;
  private ranSinceScan = { program: false, shell: false };
  private nextScan?: NodeJS.Timeout;
  private scanMs = 0;
  /** Files that this run of the program changed, those that it created, and those warned about. */
  private readonly programFiles = new Set<string>();
  private readonly leftovers = new Set<string>();
  private readonly warned = new Set<string>();
  /** The size of each that it has changed since `takeWritten` last took it. */
  private readonly untaken = new Map<string, number>();
  /** The shell's version of each file before it was merged. No revision holds that version. */
  private readonly mergedIn = new Map<string, { hash: string; file: TextFile }>();

  constructor(
    private readonly mirror: Mirror,
    private readonly workspace: Workspace,
    private readonly log: EventLog,
    /** Writes `.git`, which only a shell needs. Undefined once that is done. */
    private writeHistory?: () => Promise<void>,
  ) {}

  /** Call before sending `writer`'s command or key, so that earlier changes keep their author. */
  setWriter(writer: Writer): Promise<void> {
    return this.lock.runExclusive(async () => {
      const idOf = (each: Writer): string => (each === 'program' ? each : each.id);
      if (idOf(writer) === idOf(this.lastWriter)) return;
      await this.takeChanges();
      this.lastWriter = writer;
      if (writer !== 'program') this.shellUser = writer;
    });
  }

  startShell(request: ShellRequest): Promise<Child> {
    return this.lock.runExclusive(async () => {
      await this.addHistory();
      await this.takeChanges();
      // A short command may start and exit between two scans.
      const noteRun = (): void => void (this.hasShell = this.ranSinceScan.shell = true);
      noteRun();
      this.scanWhileBothRun();
      this.openShells++;
      return this.mirror.spawnShell(request).once('exit', () => {
        this.openShells--;
        noteRun();
      });
    });
  }

  /** A program that is paused or has ended writes nothing. */
  setProgramRunning(isRunning: boolean): void {
    if (isRunning === this.isProgramRunning) return;
    this.isProgramRunning = isRunning;
    this.ranSinceScan.program = true;
    if (isRunning) this.scanWhileBothRun();
    else this.collectInBackground();
  }

  /** Turns what a shell has changed so far into a revision. */
  collect(): Promise<void> {
    return this.lock.runExclusive(() => this.collectFromShell());
  }

  /** Reads those of the files that this run of the program has written that are due. */
  takeWritten(isDue: (path: string, size: number) => boolean): Promise<WrittenFiles> {
    return this.lock.runExclusive(async () => {
      await this.takeChanges().catch((error: unknown) => this.unlessGone(error));
      const due = [...this.untaken].filter(([path, size]) => isDue(path, size));
      for (const [path] of due) this.untaken.delete(path);
      return readWritten(
        due.map(([path, size]) => ({ path, size })),
        (path, maxBytes) => this.mirror.read(path, maxBytes),
      );
    });
  }

  /** Brings the folder up to the newest revision. */
  sync(): Promise<void> {
    return this.lock.runExclusive(async () => {
      await this.collectFromShell();
      await this.writeHead();
    });
  }

  /** Before a new run: also removes what earlier runs made, and puts back what they overwrote. */
  prepareRun(): Promise<void> {
    return this.lock.runExclusive(async () => {
      await this.takeChanges();
      this.lastWriter = 'program';
      const { files } = this.workspace.head;
      await this.mirror.discard([...this.leftovers].filter((path) => !files.has(path)));
      for (const path of this.programFiles) if (files.has(path)) this.mirror.assume(path);
      for (const paths of [this.programFiles, this.leftovers, this.warned, this.untaken])
        paths.clear();
      await this.writeHead();
    });
  }

  private async addHistory(): Promise<void> {
    const { writeHistory } = this;
    if (!writeHistory) return;
    this.writeHistory = undefined;
    await writeHistory().catch((error: unknown) =>
      this.notify(`git has no history in this sandbox. ${messageOf(error)}`),
    );
    // A scan takes a new folder for the program's, which the next run would remove.
    await this.takeChanges();
    this.leftovers.delete('.git');
  }

  private async writeHead(): Promise<void> {
    for (let attempt = 0; attempt < SYNC_ATTEMPTS; attempt++) {
      const { hasShell } = this;
      if (!(await this.mirror.sync(this.workspace.head, hasShell)) || !hasShell) return;
      // A shell may have changed one of those files at that very moment.
      if (!(await this.takeChanges()).unwritten.length) return;
    }
  }

  private scanWhileBothRun(): void {
    if (this.nextScan || !this.hasShell || !this.isProgramRunning) return;
    const scan = (): void => {
      this.nextScan = undefined;
      if (this.isProgramRunning) this.collectInBackground();
    };
    const delayMs = Math.max(MIN_SCAN_INTERVAL_MS, INTERVAL_PER_SCAN_TIME * this.scanMs);
    this.nextScan = setTimeout(scan, delayMs).unref();
  }

  private collectInBackground(): void {
    const collecting = this.collect().catch((error: unknown) => this.unlessGone(error));
    inBackground(collecting, 'reading changes from the shell');
  }

  /** The program may have ended because its sandbox did, which leaves nothing to scan. */
  private unlessGone(error: unknown): void {
    if (this.mirror.isAlive) throw error;
  }

  private async collectFromShell(): Promise<void> {
    if (this.hasShell) await this.takeChanges();
  }

  private async takeChanges(): Promise<Scan> {
    const [ran, start] = [this.ranSinceScan, performance.now()];
    this.ranSinceScan = { program: this.isProgramRunning, shell: false };
    const scan = await this.mirror.scan();
    this.scanMs = performance.now() - start;
    if (scan.shells)
      this.hasShell = scan.shells.areAlive || this.openShells > 0 || this.ranSinceScan.shell;
    this.scanWhileBothRun();

    const { files } = this.workspace.head;
    const programRan = ran.program || this.ranSinceScan.program;
    // A scan misses a shell that is just starting or exiting.
    const mayBeMissed = this.openShells > 0 && !scan.shells?.areAlive;
    const shellRan =
      mayBeMissed ||
      ran.shell ||
      this.ranSinceScan.shell ||
      (scan.shells?.haveRun ?? this.hasShell);
    const shellUser = shellRan ? this.shellUser : undefined;
    // If the scan cannot tell whether a shell ran, new files are assumed to be the program's.
    const isAssumedFromProgram = (path: string): boolean =>
      !scan.shells && this.lastWriter === 'program' && !files.has(path);
    const isFromProgram = (path: string): boolean =>
      !shellUser || (programRan && (this.programFiles.has(path) || isAssumedFromProgram(path)));

    const touched = [...scan.changed.map(({ path }) => path), ...scan.removed];
    const made = scan.changed.flatMap(({ path, isNew }) => (isNew ? path : []));
    const shells = new Set(touched.filter((path) => !isFromProgram(path)));
    for (const path of [...scan.removed, ...scan.othersRemoved, ...shells])
      this.leftovers.delete(path);
    for (const path of [...made, ...scan.othersMade].filter(isFromProgram))
      this.leftovers.add(path);
    for (const path of touched) this.programFiles[shells.has(path) ? 'delete' : 'add'](path);
    for (const { path, size } of scan.changed) if (!shells.has(path)) this.untaken.set(path, size);
    if (shellUser) {
      await this.warnOfProgramFiles(touched.filter((path) => !shells.has(path) && files.has(path)));
      await this.commitShellChanges(shellUser, {
        changed: scan.changed.filter(({ path }) => shells.has(path)),
        removed: scan.removed.filter((path) => shells.has(path)),
      });
    }
    return scan;
  }

  private async warnOfProgramFiles(paths: string[]): Promise<void> {
    const unwarned = paths.filter((path) => !this.warned.has(path));
    if (!unwarned.length) return;
    for (const path of unwarned) this.warned.add(path);
    await this.notify(
      `The program writes to ${shorten(unwarned.join(', '), 300)}, so a change made there from the shell while it runs is no edit, and the next run puts it back.`,
    );
  }

  private async restoreLocked(locked: string[]): Promise<void> {
    if (!locked.length) return;
    for (const path of locked) this.mirror.assume(path);
    await this.mirror.sync(this.workspace.head, true);
    await this.notify(
      `${shorten(locked.join(', '), 300)} cannot be changed in this session, so the shell's change was put back.`,
    );
  }

  private async commitShellChanges(
    actor: Actor,
    scan: Pick<Scan, 'changed' | 'removed'>,
  ): Promise<void> {
    const { rules, head } = this.workspace;
    const isEdit = (path: string): boolean => isKeepable(path) && !rules.isLocked(path);
    const changed = scan.changed.filter(({ path }) => isEdit(path));
    const edits = new Map<string, Buffer | null>(
      scan.removed.filter(isEdit).map((path) => [path, null]),
    );
    try {
      const oversized = changed.filter(({ size }) => size > FILE_LIMITS.fileBytes);
      const fitting = changed.filter((file) => !oversized.includes(file));
      checkLimits(fitting);
      for (const { path } of fitting) {
        // A temporary file may be gone by now.
        const content = await this.mirror.read(path, FILE_LIMITS.fileBytes).catch(() => undefined);
        if (content) edits.set(path, content);
      }
      const modes = new Map(fitting.map(({ path, executable }) => [path, executable]));
      // A mode that the shell has left alone may have been changed by a tool meanwhile.
      const setModes = [...modes].filter(
        ([path, executable]) => executable !== Boolean(this.mirror.baseOf(path)?.executable),
      );
      if (edits.size)
        await this.workspace.edit(actor, 'shell', async (newest) => ({
          edits: await this.mergeOnto(newest, edits),
          modes: new Map(setModes),
        }));
      for (const [path, content] of edits) {
        this.mirror.assume(path, content && hashOf(content), modes.get(path));
        await pace();
      }
      const touched = [...scan.changed.map(({ path }) => path), ...scan.removed];
      await this.restoreLocked(
        touched.filter((path) => head.files.has(path) && rules.isLocked(path)),
      );
      checkLimits(oversized);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await this.notify(`A change made in the shell stays in the sandbox only. ${error.message}`);
    }
  }

  /** The shell may have changed a file whose newest version had not yet reached the folder. */
  private async mergeOnto(head: Revision, edits: Edits): Promise<Edits> {
    const merged = new Map(edits);
    for (const [path, content] of edits) {
      const [base, newest] = [this.mirror.baseOf(path)?.hash, head.hashAt(path)];
      if (!newest || newest === base || (content && newest === hashOf(content))) continue;
      const last = this.mergedIn.get(path);
      const before =
        base && (last?.hash === base ? last.file : await this.workspace.textByHash(base));
      const [ours, theirs] = [await head.asStored().text(path), content && decodeText(content)];
      if (content && theirs) this.mergedIn.set(path, { hash: hashOf(content), file: theirs });
      if (before && ours && theirs)
        merged.set(path, encodeText(path, mergeTexts(before.text, ours.text, theirs.text), theirs));
      else
        await this.notify(
          `The shell's change to ${path} replaces one that was made at the same moment. The history has both.`,
        );
    }
    return merged;
  }

  private async notify(text: string): Promise<void> {
    await this.log.append(SYSTEM, { type: 'notice', text });
  }
}

function isKeepable(path: string): boolean {
  return isPlainPath(path) && !/\.sw[a-p]$/.test(path);
}
