import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf, Refusal } from '@/lib/refusal';
import { packagePath } from '@/server/1-core/package';
import { BACKEND_NAMES, type BackendName } from '@/server/3-sandbox/backends';
import { selectBackend } from '@/server/3-sandbox/select';
import { withProgress } from '@/server/9-transport/cli/progress';
import { readSettings } from '@/server/9-transport/settings';
import { KUBECONFIG, KUBERNETES_VARIABLES } from '@/server/testing/kubernetes';
import { obtainChromium } from './chromium';

const dataDir = packagePath('.cache', 'test-data');
const isFullRun = Boolean(process.env.SIDESTEP_TEST_ALL);

// These two lists keep a plain run under ten minutes on two cores.
const LONG_SUITES = [
  'large-runs.test.ts',
  'puzzles.test.ts',
  'roles.test.ts',
  'models/failures.test.ts',
  'large-requests.test.ts',
];
const QUICK_BROWSER_SUITES = ['e2e/main-job.spec.ts', 'e2e/everyday.spec.ts'];

/** What needs downloads or big images, by the variable that turns it on. */
const HEAVY_SUITES = {
  SIDESTEP_TEST_DATABASE_URL: 'the tests on PostgreSQL, and of several servers',
  SIDESTEP_TEST_SERVICE_URL: 'the test of the Helm chart',
  SIDESTEP_TEST_PROJECTS: 'the tests on real projects',
  SIDESTEP_TEST_CLIENTS: 'the tests with the real Codex and Claude Code',
  SIDESTEP_TEST_TASKS: 'the tests on benchmark images',
  SIDESTEP_TEST_SWEBENCH: "comparing verdicts with swebench's",
  SIDESTEP_TEST_PYTHONS: "repeating the runtime's tests on other versions of Python",
};

/** Undefined if the back end works, else why it does not. */
async function obstacleTo(sandbox: BackendName): Promise<string | undefined> {
  // Tests use only an engine that they were told to.
  if (sandbox === 'docker' && !process.env.DOCKER_HOST) {
    return 'DOCKER_HOST is not set. To test on your own engine, set it to that engine\'s address ("docker context ls" shows it).';
  }
  if (sandbox === 'kubernetes' && !KUBECONFIG) return 'SIDESTEP_TEST_KUBECONFIG is not set.';
  const env = { ...process.env, ...(sandbox === 'kubernetes' && KUBERNETES_VARIABLES) };
  try {
    await withProgress((progress) =>
      selectBackend(readSettings({ sandbox, dataDir }, env), progress),
    );
    return undefined;
  } catch (error) {
    return messageOf(error).split(`${sandbox}: `).slice(1).join(`${sandbox}: `);
  }
}

/** Runs a test runner. With `after`, its output waits for that, so that two reports do not mix. */
async function passes(
  script: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  after?: Promise<unknown>,
): Promise<boolean> {
  const child = spawn(process.execPath, [script, ...args], {
    stdio: after ? 'pipe' : 'inherit',
    env,
  });
  const held: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr])
    stream?.on('data', (chunk: Buffer) => held.push(chunk));
  const [[status]] = await Promise.all([once(child, 'close'), after]);
  process.stdout.write(Buffer.concat(held));
  return status === 0;
}

function skippedSuites(): string[] {
  const skipped: string[] = [];
  if (!isFullRun) {
    skipped.push(
      `SKIPPED ${LONG_SUITES.join(', ')}. "npx vitest run FILE" runs one.`,
      `SKIPPED the browser tests, except ${QUICK_BROWSER_SUITES.join(' and ')}. "npx playwright test" runs them all.`,
      "SKIPPED repeating the debugger's tests on each back end. SIDESTEP_TEST_ALL=1 turns on this and the two above.",
    );
  }
  for (const [variable, suite] of Object.entries(HEAVY_SUITES)) {
    if (!process.env[variable]) skipped.push(`SKIPPED ${suite}: ${variable} is not set.`);
  }
  if (skipped.length) skipped.push('".ci/run" prepares and runs all of these.');
  if (!process.env.SIDESTEP_TEST_SLOW)
    skipped.push(
      'SKIPPED builtin on SymPy, and repeating four browser tests in the dark theme: SIDESTEP_TEST_SLOW is not set.',
    );
  return skipped;
}

async function runTests(): Promise<boolean> {
  const working: BackendName[] = [];
  const skipped: string[] = [];
  for (const name of BACKEND_NAMES) {
    const obstacle = await obstacleTo(name);
    if (obstacle) skipped.push(`SKIPPED the ${name} back end: ${obstacle}`);
    else working.push(name);
  }
  const report = [
    `Back ends tested: ${working.join(', ') || 'none'}.`,
    ...skipped,
    ...skippedSuites(),
  ].join('\n');
  if (!working.length) throw new Refusal(report);
  if (skipped.length && isFullRun)
    throw new Refusal(`${report}\nSIDESTEP_TEST_ALL is set, so none may be skipped.`);
  console.log(report);

  const env = {
    ...process.env,
    SIDESTEP_TEST_BACKENDS: working.filter((name) => name !== 'kubernetes').join(','),
    SIDESTEP_CHROMIUM: obtainChromium(),
  };
  const exclusions = isFullRun ? [] : LONG_SUITES.map((file) => `--exclude=**/${file}`);
  const browserSuites = isFullRun ? [] : QUICK_BROWSER_SUITES;
  // Side by side, since each spends about half its time waiting.
  const vitest = passes('node_modules/vitest/vitest.mjs', ['run', ...exclusions], env);
  const results = await Promise.all([
    vitest,
    passes('node_modules/@playwright/test/cli.js', ['test', ...browserSuites], env, vitest),
  ]);
  console.log(`\n${report}`);
  return results.every(Boolean);
}

runTests().then(
  (passed) => process.exit(passed ? 0 : 1),
  (error: unknown) => {
    console.error(error instanceof Refusal ? error.message : error);
    process.exit(1);
  },
);
