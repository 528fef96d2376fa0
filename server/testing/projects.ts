import { readProject } from '../uploads/folder';

/** The folder that `.ci/projects` fills with real projects. Without it, the tests on those are skipped. */
export const PROJECTS = process.env.SIDESTEP_TEST_PROJECTS;

/** A folder's files, as `POST /api/sessions` takes them. */
export async function filesIn(folder: string) {
  const { files } = await readProject(folder);
  return Object.fromEntries(
    [...files].map(([path, bytes]) => [path, { base64: bytes.toString('base64') }]),
  );
}
