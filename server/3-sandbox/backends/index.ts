import type { BackendKind, CreateBackend } from '../backend';

/** Best first. Each is loaded on use, so that the command line can name them and still start quickly. */
export const BACKEND_KINDS = [
  { name: 'docker', isolation: 'container', load: () => import('./docker') },
  { name: 'bubblewrap', isolation: 'namespaces', load: () => import('./bubblewrap') },
  { name: 'process', isolation: 'none', load: () => import('./process') },
  {
    name: 'kubernetes',
    isolation: 'container',
    isByNameOnly: true,
    load: () => import('./kubernetes'),
  },
] as const satisfies (BackendKind & { load(): Promise<{ createBackend: CreateBackend }> })[];

export type BackendName = (typeof BACKEND_KINDS)[number]['name'];

export const BACKEND_NAMES = BACKEND_KINDS.map(({ name }) => name);
