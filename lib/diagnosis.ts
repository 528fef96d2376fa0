import { needsInput, type Evaluation } from './test-results';

const MISSING_MODULE = /No module named '([\w.]+)'/;
const NO_NETWORK =
  /Temporary failure in name resolution|Name or service not known|Network is unreachable|gaierror|NameResolutionError/;

function evidenceOf({ solved, tests, crash, output }: Evaluation): string {
  return solved ? '' : [crash?.message, ...tests.map(({ message }) => message), output].join('\n');
}

export function missingModule(evaluation: Evaluation): string | undefined {
  return MISSING_MODULE.exec(evidenceOf(evaluation))?.[1];
}

/** Says so when a run failed for something that the sandbox lacks, and not for a bug. */
export function diagnose(evaluation: Evaluation): string | undefined {
  if (needsInput(evaluation))
    return 'The program asks for input, and only pdb has a keyboard. Give its answers, one a line, as the "input" in the session\'s settings ("configure").';
  const module = missingModule(evaluation);
  if (module)
    return `This needs "${module}", which is neither among the files nor installed in the sandbox. If it is a package, the host can install it.`;
  return NO_NETWORK.test(evidenceOf(evaluation))
    ? 'This needs the network, and a sandbox has none. Add what it downloads as a file, and read that instead.'
    : undefined;
}
