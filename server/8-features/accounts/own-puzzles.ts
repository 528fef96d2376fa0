import { didYouMean } from '@/lib/did-you-mean';
import { Refusal } from '@/lib/refusal';
import { shorten } from '@/lib/text';
import type { AccountStore, Owner } from '@/server/2-store/accounts';
import type { PuzzleLibrary, Shelf } from '../puzzles/library';
import { Puzzle } from '../puzzles/puzzle';
import type { AllowList } from './allow-list';
import type { Quotas } from './quotas';

/** The library as each owner sees it: the bundled puzzles, and those that they added. */
export class OwnPuzzles {
  constructor(
    private readonly library: PuzzleLibrary,
    private readonly store: AccountStore,
    private readonly allowList: AllowList,
    private readonly quotas: Quotas,
  ) {}

  of(owner: Owner): Shelf {
    const { library, store } = this;
    const isOwn = async (id: string): Promise<boolean> =>
      ((await store.puzzleOwners()).get(id) ?? null) === owner;
    const list: Shelf['list'] = async () => {
      const [{ puzzles, drafts, problems }, owners] = [
        await library.list(),
        await store.puzzleOwners(),
      ];
      const isShown = ({ id, isAdded }: Puzzle): boolean =>
        !isAdded || (owners.get(id) ?? null) === owner;
      return {
        puzzles: puzzles.filter(isShown),
        drafts: drafts.filter(isShown),
        problems: owner ? [] : problems,
      };
    };
    // The host can reach any by its id. Nobody else is told of another's.
    const check = async (id: string): Promise<void> => {
      if (!owner) return;
      const { puzzles, drafts } = await list();
      const ids = [...puzzles, ...drafts].map((each) => each.id);
      if (!ids.includes(id))
        throw new Refusal(`There is no puzzle "${shorten(id, 80)}".${didYouMean(id, ids)}`);
    };
    return {
      list,
      get: (id) => check(id).then(() => library.get(id)),
      getOrDraft: (id) => check(id).then(() => library.getOrDraft(id)),
      replace: (id, ...rest) => check(id).then(() => library.replace(id, ...rest)),
      remove: (id) => check(id).then(() => library.remove(id)),
      add: (name, fill, isVersionOf) => {
        const fillAllowed = async (folder: string): Promise<void> => {
          await fill(folder);
          const { image, requirements } = (await Puzzle.load(name, folder)).manifest;
          if (owner && image) this.allowList.check('image', image);
          if (requirements?.length) await this.quotas.checkMayInstall(owner);
        };
        const claim = async (id: string) => void (owner && (await store.setPuzzleOwner(id, owner)));
        return library.add(name, fillAllowed, isVersionOf, { isOwn, claim });
      },
    };
  }

  /** A session that names a puzzle gets its hints, its check and its explanation. */
  async checkMayName(owner: Owner, id: string): Promise<void> {
    const puzzle = owner && (await this.library.getEvenIfRemoved(id).catch(() => undefined));
    if (puzzle && puzzle.isAdded && (await this.store.puzzleOwners()).get(id) !== owner)
      throw new Refusal(
        "This session is of another person's puzzle on this server. Ask them for a link to it instead.",
      );
  }
}
