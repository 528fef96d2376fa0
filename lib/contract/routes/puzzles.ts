import { z } from 'zod';
import { DIFFICULTIES, MAX_HINTS, PARTS } from '../../puzzles';
import { puzzleDetails, puzzleListing, puzzleProof, puzzleSummary } from '../puzzles';
import { setupFields } from '../setup';
import { verdict } from '../test-results';
import type { RouteTable } from './route';

const concepts = z.array(z.string().max(40)).max(8);
const hints = z.array(z.string().min(1).max(4000)).max(MAX_HINTS);

/** What an author writes about a puzzle. */
export const puzzleWording = z.object({
  title: setupFields.title,
  story: setupFields.task,
  difficulty: z.enum(DIFFICULTIES).optional(),
  concepts: concepts.default([]),
  hints: hints.default([]),
  explanation: z.string().max(20_000).optional(),
});

export const puzzleDraft = puzzleWording.extend({
  /** With `first`, what has changed in the program since is the solution. */
  start: z.enum(['first', 'now']),
  /** Test files, as they are now, that only the check gets. */
  hidden: z.array(z.string()).default([]),
});

/** What is left out stays as it is, and null clears a field or removes a file. */
export const puzzleEdit = puzzleWording
  .extend({
    version: z.string().describe('As it was read. The edit is refused if it is no longer that'),
    difficulty: puzzleWording.shape.difficulty.nullable(),
    concepts,
    hints,
    explanation: puzzleWording.shape.explanation.nullable(),
    run: setupFields.run,
    check: setupFields.run.nullable(),
    input: setupFields.input.nullable(),
    expectedOutput: setupFields.expectedOutput.nullable(),
    files: z.array(
      z.object({ part: z.enum(PARTS), path: z.string(), text: z.string().nullable() }),
    ),
  })
  .partial();

export const PUZZLE_ROUTES = {
  'GET /puzzles': { summary: 'The puzzles', access: 'viewer', answer: puzzleListing },
  'POST /puzzles': {
    summary: 'Install puzzles from a folder or a git URL',
    access: 'account',
    body: z.object({ source: z.string().trim().min(1).max(2000) }),
    status: 201,
    answer: puzzleListing.pick({ puzzles: true }),
  },
  'GET /puzzles/:puzzle': {
    summary: 'All of a puzzle, and what uses it',
    access: 'account',
    answer: puzzleDetails,
  },
  'PATCH /puzzles/:puzzle': {
    summary: 'Edit an installed puzzle',
    access: 'account',
    body: puzzleEdit,
    answer: z.object({ puzzle: puzzleSummary, proof: puzzleProof.optional() }),
  },
  'DELETE /puzzles/:puzzle': {
    summary: 'Take an installed puzzle out of the gallery',
    access: 'account',
  },
  'POST /sessions/:id/hints': {
    summary: 'Take the next hint',
    access: 'controller',
    body: z.object({
      number: z.int().min(1).optional().describe('With this, asking twice reveals one hint'),
    }),
    status: 201,
    answer: z.object({ number: z.int(), text: z.string() }),
  },
  'POST /sessions/:id/check': {
    summary: "Check the solution against the hidden tests, or get a benchmark's own verdict",
    access: 'controller',
    answer: verdict,
    isSlow: true,
  },
  'POST /sessions/:id/puzzle': {
    summary: 'Save it as a puzzle',
    access: 'account',
    body: puzzleDraft,
    status: 201,
    answer: z.object({ puzzle: puzzleSummary, folder: z.string().optional(), proof: puzzleProof }),
    isUnlisted: true,
  },
} satisfies RouteTable;
