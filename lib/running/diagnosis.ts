import type { Evaluation } from '../contract/test-results';
import { parentsOf } from '../files/paths';
import { needsInput } from './test-results';

const MISSING_MODULE = /No module named '([\w.]+)'/;
const NO_NETWORK =
  /Temporary failure in name resolution|Name or service not known|Network is unreachable|gaierror|NameResolutionError/;

function evidenceOf({ solved, tests, crash, output }: Evaluation): string {
  return solved ? '' : [crash?.message, ...tests.map(({ message }) => message), output].join('\n');
}

export function lacksNetwork(evaluation: Evaluation): boolean {
  return NO_NETWORK.test(evidenceOf(evaluation));
}

/** Advice for a run that failed for lack of input or of the network, and not because of a bug. */
export function diagnose(evaluation: Evaluation): string | undefined {
  if (evaluation.isServer)
    return 'The program is a server, so it does not end by itself. Send it a request ("request"), which runs it under pdb.';
  if (needsInput(evaluation) && !evaluation.given?.input)
    return 'The program asks for input, and only pdb has a keyboard. Give its answers, one per line, as the "input" in the session\'s settings ("configure").';
  return lacksNetwork(evaluation)
    ? 'This needs the network, and a sandbox has none. Add what it downloads as a file, and read that instead.'
    : undefined;
}

export interface FailedImport {
  advice: string;
  /** Set if the name is none of the project's own, so that installing may help. */
  installable?: string;
}

/** What would help a run that did not find a module, given the paths of the session's files. */
export function explainImport(evaluation: Evaluation, paths: string[]): FailedImport | undefined {
  const module = MISSING_MODULE.exec(evidenceOf(evaluation))?.[1];
  if (!module) return undefined;
  const [top = '', ...inner] = module.split('.');
  const [place] = placesOf(top, paths);
  if (!place)
    return {
      advice: `This needs "${module}", which is neither among the files nor installed in the sandbox. If it is a package, the host can install it.`,
      installable: top,
    };

  const root = parentsOf(place).at(-1) ?? '.';
  const wanted = [place.replace(/\.py$/, ''), ...inner].join('/');
  const isThere = paths.some((path) => path === `${wanted}.py` || path.startsWith(`${wanted}/`));
  if (inner.length && place.endsWith('.py'))
    return {
      advice: `"${module}" is looked for in ${place}, which is no package. If another "${top}" is meant, rename that file.`,
    };
  if (inner.length && isThere)
    return {
      advice: `${place}/ has "${inner.join('.')}", but Python found another "${top}" first. Rename the folder, or start the run command with PYTHONPATH=${root}.`,
    };
  if (inner.length)
    return {
      advice: `There is no ${wanted}.py among the files. Check the import's spelling, or add that file.`,
    };
  return {
    advice: `"${top}" is among the files, as ${place}, but Python does not look in ${root === '.' ? 'the top folder' : `${root}/`}. Start the run command with PYTHONPATH=${root}, in the session's settings.`,
  };
}

/** The modules and folders with this name, outermost first. */
function placesOf(name: string, paths: string[]): string[] {
  const places = paths.flatMap((path) => [...parentsOf(path), path]);
  return [...new Set(places)]
    .filter((place) => `/${place}`.endsWith(`/${name}`) || `/${place}`.endsWith(`/${name}.py`))
    .sort((a, b) => parentsOf(a).length - parentsOf(b).length);
}
