import { EventEmitter } from 'node:events';
import type { Renames } from '@/lib/files/renames';
import { DelayedTask } from '@/server/1-core/async';
import { inBackground } from '@/server/1-core/log';
import type { Revision } from '@/server/2-store/revision';
import type { SessionStore } from '@/server/2-store/store';
import { Draft } from './draft';
import { mergeTexts } from './merge';

const STORE_DELAY_MS = 300;

interface DraftEvents {
  update: [path: string, update: Uint8Array, origin: unknown];
  /** The set of unsaved files may differ. */
  status: [];
}

/** A session's drafts. They are stored, so that a page can merge its edits after a restart. */
export class Drafts extends EventEmitter<DraftEvents> {
  private readonly drafts = new Map<string, Draft>();
  /** For the draft of a file that was renamed, the draft under its new name. */
  private readonly successors = new Map<Draft, Draft>();
  private readonly unstored = new Set<Draft>();
  private readonly storeLater = new DelayedTask(STORE_DELAY_MS, () =>
    inBackground(this.flush(), 'storing drafts'),
  );

  constructor(private readonly store: SessionStore) {
    super();
    this.setMaxListeners(0);
  }

  async load(head: Revision): Promise<void> {
    for (const stored of await this.store.readDrafts()) this.add(new Draft(stored.path, stored));
    await this.follow(head, [...this.drafts.keys()]);
  }

  get(path: string): Draft | undefined {
    return this.drafts.get(path);
  }

  unsaved(): Draft[] {
    return [...this.drafts.values()].filter((draft) => draft.isUnsaved);
  }

  async create(path: string, text: string): Promise<Draft> {
    const draft = new Draft(path);
    draft.follow(text);
    // Store it before any page gets it. If it were created again after a crash, the page would
    // merge the two and duplicate the text.
    await this.store.saveDraft(draft.toStored());
    return this.add(draft);
  }

  async follow(head: Revision, paths: string[], renames?: Renames): Promise<void> {
    const drafts = paths.flatMap((path) => this.drafts.get(path) ?? []);
    for (const draft of drafts) {
      if (head.files.has(draft.path)) this.successors.delete(draft);
      else if (renames?.has(draft.path) || this.successors.has(draft)) continue;
      draft.follow(await head.textOrEmpty(draft.path));
      this.unstored.add(draft);
    }
    for (const draft of drafts) {
      const to = renames?.get(draft.path);
      if (to === undefined) continue;
      const successor = this.drafts.get(to) ?? (await this.create(to, await head.textOrEmpty(to)));
      this.successors.set(draft, successor);
      this.passOn(draft);
    }
    await this.flush();
    this.emit('status');
  }

  /** Moves typing that arrives for a renamed file into the draft under its new name. */
  passOn(draft: Draft): void {
    const successor = this.successors.get(draft);
    if (!successor || !draft.isUnsaved) return;
    successor.type(mergeTexts(draft.savedText, draft.text, successor.text), draft.editor);
    draft.capture().markSaved();
    this.unstored.add(draft);
    this.passOn(successor);
    this.emit('status');
  }

  async flush(): Promise<void> {
    this.storeLater.cancel();
    for (const draft of this.unstored) {
      this.unstored.delete(draft);
      await this.store.saveDraft(draft.toStored()).catch((error: unknown) => {
        this.unstored.add(draft);
        throw error;
      });
    }
  }

  private add(draft: Draft): Draft {
    this.drafts.set(draft.path, draft);
    draft.doc.on('update', (update: Uint8Array, origin: unknown) => {
      this.unstored.add(draft);
      this.storeLater.schedule();
      this.emit('update', draft.path, update, origin);
      this.emit('status');
    });
    return draft;
  }
}
