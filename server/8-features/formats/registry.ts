import type { TextStream } from '@/server/1-core/json-writer';
import type { Session } from '@/server/7-session/session';
import type { ContenderForkFinder } from '../comparisons/contenders';
import type { TrajectoryReader } from './trajectories/trajectory';

// Each format's code is loaded on use, so that the command line can name them and still start quickly.

/** Whatever it would refuse, it refuses before the first piece. */
type Write = (
  session: Session,
  options: { forksIn: ContenderForkFinder; version?: '1' | '2' },
) => Promise<Buffer | TextStream>;

function exportFormat(type: string, extension: string, load: () => Promise<{ write: Write }>) {
  const write: Write = async (session, options) => (await load()).write(session, options);
  return { type, extension, write };
}

const JSON_TYPE = 'application/json';

export const EXPORT_FORMATS = {
  sidestep: exportFormat(JSON_TYPE, '.sidestep.json', () => import('./session-file/write')),
  atif: exportFormat(JSON_TYPE, '.atif.json', () => import('./trajectories/atif')),
  'debug-gym': exportFormat(
    JSON_TYPE,
    '.trajectory.json',
    () => import('./trajectories/debug-gym'),
  ),
  patch: exportFormat('text/x-diff', '.patch', () => import('./patch')),
  ipynb: exportFormat('application/x-ipynb+json', '.ipynb', () => import('./notebook')),
  html: exportFormat('text/html; charset=utf-8', '.html', () => import('./replay')),
};

/** Tried in this order on a file's content, since its name says little: debug-gym's ".jsonl" is one JSON object. */
export const TRAJECTORY_FORMATS: Record<string, () => Promise<TrajectoryReader>> = {
  ATIF: () => import('./trajectories/atif'),
  'debug-gym': () => import('./trajectories/debug-gym'),
  'SWE-agent': () => import('./trajectories/swe-agent'),
  'mini-swe-agent': () => import('./trajectories/mini-swe-agent'),
};
