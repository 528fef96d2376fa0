import { SYSTEM } from '@/lib/actors';
import type { ContenderLinks } from '@/lib/contract/api';
import type { Answer, Client, Input, RouteKey } from '@/lib/contract/client';
import { LOOK_STEPS } from '@/lib/contract/constants';
import { changesBetween } from '@/lib/files/changes';
import { withChanges, type Manifest } from '@/lib/files/manifest';
import { asCopy, EMPTY_STATE, fold, runOf } from '@/lib/history/session-state';
import type { ReplayData, ReplayRecording } from '@/lib/replay';
import { sliceOutput } from '@/lib/terminal-output';
import { toastOnError } from '@/components/1-ui/toast-on-error';
import type { PageClient } from './page-client';
import { frameIn, orLacking, stepIn } from './replay-recordings';
import { createPageStore } from './store/page-store';

type Handlers = {
  [Key in RouteKey]?: (input: Input<Key, 'id'>) => Answer<Key> | Promise<Answer<Key>>;
};

async function notInReplay(): Promise<never> {
  throw new Error('A replay does not hold this. Import the whole session to see it.');
}

/** A session read from an exported HTML file. It answers the few routes that its data covers. */
export class ReplayClient implements PageClient {
  readonly id = 'replay';
  readonly membership = { token: '', role: 'viewer', actor: SYSTEM } as const;
  readonly capabilities = { liveState: false, links: false };
  readonly store = createPageStore(this.membership, this.capabilities);
  readonly drafts = { hasUnsent: false, open: notInReplay };

  readonly api = (async (route: RouteKey, input: never) =>
    (this.handlers[route] ?? notInReplay)(input)) as Client<'id'>;
  readonly call = notInReplay;
  readonly require = notInReplay;
  readonly saveDrafts = notInReplay;
  readonly act = (): void => toastOnError(notInReplay());
  readonly connect = () => (): void => {};
  readonly listen = () => (): void => {};
  readonly send = (): void => {};

  private readonly handlers: Handlers = {
    'GET /sessions/:id/terminals/:terminal': ({ terminal, query }) => {
      const chunks = this.data.output.filter((chunk) => chunk.terminal === terminal);
      return { chunks: sliceOutput(chunks, Number(query.from), Number(query.to)) };
    },
    'GET /sessions/:id/comparisons/:step': ({ step }) => ({
      contenders: this.contendersAt(Number(step)),
    }),
    'GET /sessions/:id/revisions/:revision': ({ revision }) => ({
      files: this.manifestOf(String(revision)),
    }),
    'GET /sessions/:id/revisions/:revision/changes': async ({ revision, query }) => ({
      changes: await changesBetween(this.revision(query.since), this.revision(String(revision))),
    }),
    'GET /sessions/:id/revisions/:revision/file': ({ revision, query: { path } }) => {
      const file = this.manifestOf(String(revision)).find((entry) => entry.path === path);
      if (!file) throw new Error(`There is no file ${path} at this step.`);
      return { ...file, text: this.textOf(file.hash) ?? null };
    },
    'GET /sessions/:id/recordings/:recording/calls': ({ recording, query }) =>
      orLacking(
        query?.from ? undefined : this.recording(recording).calls[query?.frame ?? ''],
        'these calls',
      ),
    'GET /sessions/:id/recordings/:recording/timeline': ({ recording }) =>
      this.recording(recording).timeline,
    'GET /sessions/:id/recordings/:recording/suspects': ({ recording }) =>
      orLacking(this.recording(recording).suspects, 'the ranking'),
    'GET /sessions/:id/recordings/:recording/frame': ({ recording, query }) =>
      stepIn(frameIn(this.recording(recording), query.frame), query).view,
    'GET /sessions/:id/recordings/:recording/objects': ({ recording, query }) => {
      const frame = frameIn(this.recording(recording), query.frame);
      const { look } = stepIn(frame, query);
      const before = frame.steps.find(({ view }) => view.step === query.step - 1)?.look;
      // Each second run numbers the objects by itself.
      const isSameRun = query.step % LOOK_STEPS > 0 && !look.warning && !before?.warning;
      return { ...look, before: isSameRun ? before?.objects : undefined };
    },
    'GET /sessions/:id/recordings/:recording/charts': ({ recording, query }) => ({
      loops: frameIn(this.recording(recording), query.frame).charts[query.step ?? ''] ?? [],
    }),
    'GET /sessions/:id/recordings/:recording/file': ({ recording, query: { path } }) => {
      const text = orLacking(this.recording(recording).files[path], path);
      return { path, text, size: text.length };
    },
  };

  constructor(
    private readonly data: ReplayData,
    state = data.events.reduce(fold, EMPTY_STATE),
  ) {
    this.store.receive({ type: 'snapshot', events: data.events, state });
  }

  forContender({ session }: Pick<ContenderLinks, 'session'>): ReplayClient {
    const { forkedAt = 0, events: own = [] } = this.data.forks[session] ?? {};
    const events = [...this.data.events.slice(0, forkedAt), ...own];
    // A run that was still going on at the export is shown as ended there.
    const state = own.slice(-1).reduce(asCopy, events.reduce(fold, EMPTY_STATE));
    return new ReplayClient({ ...this.data, events, forks: {} }, state);
  }

  async readFile(revision: string, path: string): Promise<Blob> {
    const { hash = '' } = this.manifestOf(revision).find((entry) => entry.path === path) ?? {};
    const [base64, text] = [this.data.bytes[hash], this.textOf(hash)];
    if (base64 !== undefined)
      return new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]);
    return text === undefined ? notInReplay() : new Blob([text]);
  }

  private recording(id: string | number): ReplayRecording {
    return orLacking(this.data.recordings[id], 'this recording');
  }

  private contendersAt(step: number): ContenderLinks[] {
    const event = this.data.events[step - 1];
    return (event?.type === 'compared' ? event.contenders : []).flatMap((contender) => {
      const result = runOf(this.forContender(contender).store.getState().state, contender.run);
      return result ? { ...contender, result } : [];
    });
  }

  private revision(id: string) {
    const files = new Map(this.manifestOf(id).map((entry) => [entry.path, entry]));
    const text = async (path: string): Promise<{ text: string } | undefined> => {
      const found = this.textOf(files.get(path)?.hash ?? '');
      return found === undefined ? undefined : { text: found };
    };
    return { files, text };
  }

  private manifestOf(id: string): Manifest {
    const { revisions } = this.data;
    return withChanges([], revisions.slice(0, revisions.findIndex((each) => each.id === id) + 1));
  }

  private textOf(hash: string): string | undefined {
    const splices = [];
    let found = this.data.texts[hash];
    for (; typeof found === 'object'; found = this.data.texts[found.base]) splices.push(found);
    return (
      found &&
      splices.reduceRight(
        (old, { head, tail, text }) => old.slice(0, head) + text + old.slice(old.length - tail),
        found,
      )
    );
  }
}
