import type { PageState, Place } from './state';

const MAX_TABS = 10;
const MAX_VISITED = 50;
/** A move within about a screen is no place to come back from. */
const NEAR_LINES = 15;

/** Where the editor is, as a place that restores its scroll position. */
export function placeInView({ viewport }: PageState): Place | undefined {
  return viewport && { ...viewport, isCentred: true };
}

/** What going to a place adds to the way back. */
export function afterJump(
  page: PageState,
  to: Place,
  from = placeInView(page),
): Partial<PageState> {
  const isNear = from?.path === to.path && Math.abs((to.line ?? 0) - (from.line ?? 0)) < NEAR_LINES;
  if (!from || (isNear && to.column === undefined)) return {};
  return { visited: { back: [...page.visited.back, from].slice(-MAX_VISITED), forward: [] } };
}

export function afterTravel(page: PageState, way: 'back' | 'forward'): Partial<PageState> {
  const other = way === 'back' ? 'forward' : 'back';
  const [place, here] = [page.visited[way].at(-1), placeInView(page)];
  if (!place) return {};
  const visited = {
    ...page.visited,
    [way]: page.visited[way].slice(0, -1),
    [other]: [...page.visited[other], ...(here ? [here] : [])],
  };
  return { visited, place: { ...place } };
}

/** A file that is shown gets a tab. With too many, the one that was seen longest ago closes. */
export function afterViewing({ tabs }: PageState, path: string, line: number): PageState['tabs'] {
  const seen = Math.max(0, ...tabs.map((tab) => tab.seen)) + 1;
  if (tabs.some((tab) => tab.path === path))
    return tabs.map((tab) => (tab.path === path ? { path, line, seen } : tab));
  const oldest = tabs.length < MAX_TABS ? undefined : Math.min(...tabs.map((tab) => tab.seen));
  return [...tabs.filter((tab) => tab.seen !== oldest), { path, line, seen }];
}
