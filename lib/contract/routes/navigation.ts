import { z } from 'zod';
import { fileContent, queryNumber } from '../api';
import { matchesByFile, nameMatches } from '../navigation';
import { withCommon, type RouteTable } from './route';

const isOn = z.enum(['true', 'false']).transform((value) => value === 'true');

/** The column counts from 0. */
const position = z.object({ path: z.string(), line: queryNumber.min(1), column: queryNumber });

/** Reading code adds no step to the history, so viewers may. */
export const NAVIGATION_ROUTES = withCommon({ access: 'viewer', isUnlisted: true } as const, {
  'GET /sessions/:id/revisions/:revision/search': {
    summary:
      'The lines that have a text. With none, it only reads the files in for the next search',
    query: z.object({
      text: z.string().max(1000),
      within: z.string().max(1000).default('').describe('As in .gitignore, with commas between'),
      case: isOn.optional(),
      word: isOn.optional(),
      regex: isOn.optional(),
    }),
    answer: matchesByFile,
  },
  'GET /sessions/:id/revisions/:revision/definitions': {
    summary: 'Where the name at a position is defined',
    query: position,
    answer: nameMatches,
  },
  'GET /sessions/:id/revisions/:revision/references': {
    summary: 'Where it is used',
    query: position,
    answer: nameMatches,
  },
  'GET /sessions/:id/library': {
    summary: "A source file of the sandbox's standard library or of an installed package",
    query: z.object({ path: z.string().max(2000) }),
    answer: fileContent,
  },
}) satisfies RouteTable;
