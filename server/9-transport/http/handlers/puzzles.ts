import type { PUZZLE_ROUTES } from '@/lib/contract/routes/puzzles';
import { Forbidden } from '@/server/1-core/errors';
import { ownerOf, type Principal } from '@/server/1-core/principal';
import type { Store } from '@/server/2-store/store';
import type { AllowList } from '@/server/8-features/accounts/allow-list';
import type { OwnPuzzles } from '@/server/8-features/accounts/own-puzzles';
import { contentsOf, editPuzzle } from '@/server/8-features/puzzles/edit';
import { saveAsPuzzle } from '@/server/8-features/puzzles/from-session';
import type { Grader } from '@/server/8-features/puzzles/grader';
import type { HintsAndChecks } from '@/server/8-features/puzzles/hints-and-checks';
import { installPuzzles } from '@/server/8-features/puzzles/install';
import type { PuzzleLibrary } from '@/server/8-features/puzzles/library';
import { puzzleUsage, reserveIdsInUse } from '@/server/8-features/puzzles/usage';
import { orNotFound } from '../errors';
import type { Handlers } from '../handler';

export function puzzleHandlers(
  library: PuzzleLibrary,
  grader: Grader,
  hintsAndChecks: HintsAndChecks,
  store: Store,
  { ownPuzzles, allowList }: { ownPuzzles: OwnPuzzles; allowList: AllowList },
): Handlers<typeof PUZZLE_ROUTES> {
  const shelfOf = (principal: Principal) => ownPuzzles.of(ownerOf(principal));
  const authoringOf = (principal: Principal) => ({ library: shelfOf(principal), grader });
  const find = (principal: Principal, id: string) =>
    orNotFound(() => shelfOf(principal).getOrDraft(id));
  return {
    'GET /puzzles': async ({ principal }) => {
      const { puzzles, drafts, problems } = await shelfOf(principal).list();
      // Guests see neither added puzzles nor the paths of their folders.
      const isGuest = principal.sessionId !== null;
      return {
        puzzles: puzzles
          .filter(({ isAdded }) => !isGuest || !isAdded)
          .map(({ summary }) => summary),
        drafts: isGuest ? [] : drafts.map(({ summary }) => summary),
        problems: isGuest ? [] : problems,
      };
    },

    'POST /puzzles': async ({ principal, body }) => {
      const isHost = principal.role === 'host';
      if (!isHost) allowList.check('git', body.source);
      await reserveIdsInUse({ library, store });
      const added = await installPuzzles(authoringOf(principal), body.source, isHost);
      return { puzzles: added.map(({ summary }) => summary) };
    },

    'GET /puzzles/:puzzle': async ({ principal, params }) => {
      const puzzle = await find(principal, params.puzzle);
      // A student may have an account too.
      if (!puzzle.isAdded && principal.role !== 'host')
        throw new Forbidden(
          'Only the host can read the solution of a puzzle that comes with Sidestep.',
        );
      return { ...(await contentsOf(puzzle)), use: await puzzleUsage(store, puzzle.id) };
    },

    'PATCH /puzzles/:puzzle': async ({ principal, params, body }) => {
      const old = await find(principal, params.puzzle);
      const { puzzle, proof } = await editPuzzle(authoringOf(principal), old, body);
      await store.cluster.announce({ type: 'puzzle-edited', puzzle: puzzle.id });
      return { puzzle: puzzle.summary, proof };
    },

    'DELETE /puzzles/:puzzle': ({ principal, params }) => shelfOf(principal).remove(params.puzzle),

    'POST /sessions/:id/hints': ({ session, principal, body }) =>
      hintsAndChecks.revealHint(session, principal.actor, body.number),

    'POST /sessions/:id/check': async ({ session }) =>
      (await session.workbench.verdicts.check()) ?? hintsAndChecks.check(session),

    'POST /sessions/:id/puzzle': async ({ principal, session, body }) => {
      await reserveIdsInUse({ library, store });
      const { puzzle, proof } = await saveAsPuzzle(authoringOf(principal), session, body);
      const folder = principal.role === 'host' ? puzzle.folder : undefined;
      return { puzzle: puzzle.summary, folder, proof };
    },
  };
}
