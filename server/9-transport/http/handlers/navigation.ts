import type { NAVIGATION_ROUTES } from '@/lib/contract/routes/navigation';
import { NotFound } from '@/server/1-core/errors';
import { definitionsOf, referencesTo, type Project } from '@/server/4-workbench/navigation/names';
import { searchText } from '@/server/4-workbench/navigation/text-search';
import type { Session } from '@/server/7-session/session';
import { orNotFound } from '../errors';
import type { Handlers } from '../handler';

async function projectAt({ workbench }: Session, id: string): Promise<Project> {
  const { workspace, library } = workbench;
  const revision = await orNotFound(() => workspace.revision(id));
  return { revision, rules: workspace.rules, library };
}

export const navigationHandlers: Handlers<typeof NAVIGATION_ROUTES> = {
  'GET /sessions/:id/revisions/:revision/search': async ({ session, params, query }) => {
    const { revision, rules } = await projectAt(session, params.revision);
    return searchText(revision, rules.listed(revision), query);
  },

  'GET /sessions/:id/revisions/:revision/definitions': async ({ session, params, query }) =>
    definitionsOf(await projectAt(session, params.revision), query),

  'GET /sessions/:id/revisions/:revision/references': async ({ session, params, query }) =>
    referencesTo(await projectAt(session, params.revision), query),

  'GET /sessions/:id/library': async ({ session, query: { path } }) => {
    const source = await session.workbench.library.read(path);
    if (source) return { ...source, size: source.text.length, isLocked: true };
    throw new NotFound(`${path} is not among this session's files, nor part of a library.`);
  },
};
