import { Hono } from 'hono';
import { z } from 'zod';
import { requirementsFile } from '@/lib/files/selection';
import { saveAsPuzzle, puzzleDraft } from '../puzzles/from-session';
import { installPuzzles } from '../puzzles/install';
import { parseRequirements, withRequirements } from '../sandbox/requirements';
import type { Services } from '../services';
import { ANSWERS } from './answers';
import { controllersOnly, hostOnly, type Authorized } from './guards';
import { described } from './openapi';
import { readBody } from './request';

const wantedPackages = z.object({ add: z.string().max(20_000), fromFile: z.boolean() }).partial();

export function libraryRoutes({ library }: Services): Hono<Authorized> {
  const routes = new Hono<Authorized>();
  routes.get('/puzzles', described('The puzzles', { answer: ANSWERS.puzzles }), async (context) => {
    const { puzzles, problems } = await library.list();
    // What a teacher has prepared, and where it lies, is not for their guests.
    const isHost = context.var.principal.role === 'host';
    return context.json({
      puzzles: puzzles.filter(({ isAdded }) => isHost || !isAdded).map(({ summary }) => summary),
      problems: isHost ? problems : [],
    });
  });
  routes.post(
    '/puzzles',
    hostOnly,
    described('Install puzzles from a folder or a git URL', {
      body: z.object({ source: z.string().trim().min(1).max(2000) }),
      status: 201,
      answer: ANSWERS.puzzles,
    }),
    async (context) => {
      const { source } = context.var.body;
      return context.json(
        { puzzles: (await installPuzzles(library, source)).map(({ summary }) => summary) },
        201,
      );
    },
  );
  routes.delete(
    '/puzzles/:puzzle',
    hostOnly,
    described('Remove an installed puzzle', { status: 204 }),
    async (context) => {
      await library.remove(context.req.param('puzzle'));
      return context.body(null, 204);
    },
  );
  return routes;
}

export function puzzleRoutes({ library, solving, grader }: Services): Hono<Authorized> {
  const routes = new Hono<Authorized>();
  routes.post(
    '/hints',
    controllersOnly,
    described('Take the next hint', { status: 201 }),
    async (context) =>
      context.json(await solving.revealHint(context.var.session, context.var.principal.actor), 201),
  );
  routes.post(
    '/check',
    controllersOnly,
    described('Check the solution against the hidden tests'),
    async (context) => context.json(await solving.check(context.var.session)),
  );
  routes.post('/puzzle', hostOnly, async (context) => {
    const puzzle = await saveAsPuzzle(
      library,
      context.var.session,
      await readBody(context, puzzleDraft),
    );
    return context.json(
      { puzzle: puzzle.summary, folder: puzzle.folder, proof: await grader.prove(puzzle) },
      201,
    );
  });
  routes.post(
    '/packages',
    hostOnly,
    described('Install packages', { body: wantedPackages }),
    async (context) => {
      const { session, principal } = context.var;
      const { add, fromFile = add === undefined } = context.var.body;
      await session.save();
      const { head } = session.workspace;
      const listed = fromFile
        ? (await head.requireText(requirementsFile([...head.files.keys()]))).text
        : '';
      const wanted = parseRequirements(`${listed}\n${add ?? ''}`);
      const requirements = withRequirements(session.machine.environment.requirements ?? [], wanted);
      await session.install(principal.actor, requirements);
      return context.json({ requirements });
    },
  );
  return routes;
}
