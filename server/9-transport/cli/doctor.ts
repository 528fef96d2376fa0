import { access, constants, mkdir, statfs } from 'node:fs/promises';
import { BUILTIN } from '@/lib/agent/runs';
import { messageOf, Refusal } from '@/lib/refusal';
import { formatBytes } from '@/lib/text';
import { describeDatabase } from '@/server/2-store/database-url';
import { withFiles } from '@/server/2-store/open';
import type { Progress } from '@/server/3-sandbox/backend';
import { describeEnforcement } from '@/server/3-sandbox/enforcement';
import { completionOf } from '@/server/3-sandbox/launch';
import { Sandbox } from '@/server/3-sandbox/sandbox';
import { selectBackend, type Selection } from '@/server/3-sandbox/select';
import { ModelCatalog } from '@/server/6-agents/models/catalog';
import { testConnection } from '@/server/6-agents/models/connection-test';
import type { Settings } from '../settings';
import { withProgress } from './progress';
import { EXIT } from './remote';

const LOW_DISK_BYTES = 500 * 1024 * 1024;
const NOT_TRIED = 'It was not tried, since no sandbox starts.';

interface Finding {
  state: 'ok' | 'warning' | 'failed';
  text: string;
}

/** Tries each thing that a session needs, for real. */
export async function doctorCommand(
  settings: Settings,
  { json }: { json?: boolean },
): Promise<void> {
  let selection: Selection | undefined;
  const { database } = settings;
  const checks: Record<string, (progress: Progress) => Promise<Finding>> = {
    Data: () => checkData(settings.dataDir),
    ...(database && {
      Database: () =>
        withFiles(settings, async () => ({ state: 'ok', text: describeDatabase(database.url) })),
    }),
    async Sandbox(progress) {
      const { backend, skipped } = (selection = await selectBackend(settings, progress));
      const isOpen = backend.isolation === 'none';
      const limits = describeEnforcement(backend);
      const lines = [
        isOpen ? `${backend.name}, which has no isolation` : backend.name,
        ...(backend.place ? [`At ${backend.place}`] : []),
        ...skipped.map((reason) => `Not ${reason}`),
        `Limits: ${limits.text}`,
        ...(limits.warning ? [limits.warning] : []),
      ];
      return { state: isOpen || limits.warning ? 'warning' : 'ok', text: lines.join('\n') };
    },
    ...(settings.sandbox === 'kubernetes' && { Network: () => checkNetwork(selection) }),
    Python: () => checkPython(selection),
    Model: () => checkModel(settings),
  };
  const findings = [];
  for (const [check, run] of Object.entries(checks)) {
    const { state, text } = await withProgress(run, `Checking: ${check}`).catch(
      (error: unknown): Finding => ({ state: 'failed', text: messageOf(error) }),
    );
    findings.push({ check: check.toLowerCase(), state, text });
    if (!json)
      console.log(
        `${state.padEnd(9)}${check.padEnd(9)}${text.replaceAll('\n', `\n${' '.repeat(18)}`)}`,
      );
    if (state === 'failed') process.exitCode = EXIT.failed;
  }
  if (json) console.log(JSON.stringify({ findings }));
}

async function checkData(folder: string): Promise<Finding> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await access(folder, constants.W_OK);
  const { bavail, bsize } = await statfs(folder);
  return {
    state: bavail * bsize < LOW_DISK_BYTES ? 'warning' : 'ok',
    text: `${folder}, with ${formatBytes(bavail * bsize)} free`,
  };
}

async function checkNetwork(selection?: Selection): Promise<Finding> {
  if (!selection) throw new Refusal(NOT_TRIED);
  const problem = await selection.backend.probe?.();
  return problem
    ? { state: 'warning', text: problem }
    : {
        state: 'ok',
        text: 'The cluster enforces the NetworkPolicy: one sandbox could not reach another.',
      };
}

async function checkPython(selection?: Selection): Promise<Finding> {
  if (!selection) throw new Refusal(NOT_TRIED);
  const sandbox = await Sandbox.open(selection.backend);
  try {
    const { python, version, pytest } = sandbox.info;
    const child = sandbox.spawn({
      argv: [python, '-c', 'import pdb, os; assert os.isatty(0)'],
      folder: 'work',
      terminal: { cols: 80, rows: 24 },
    });
    const { exitCode, output } = await completionOf(child, 30_000);
    if (exitCode !== 0)
      throw new Refusal(`${version} cannot run pdb on a terminal.\n${output.trim()}`);
    return pytest
      ? { state: 'ok', text: `${version}, with pdb and pytest` }
      : {
          state: 'warning',
          text: `${version}, with pdb and no pytest. unittest and plain scripts run.`,
        };
  } finally {
    await sandbox.close();
  }
}

async function checkModel(settings: Settings): Promise<Finding> {
  const catalog = await withFiles(settings, ({ secrets }) =>
    ModelCatalog.open(secrets, settings.agent),
  );
  const { defaultModel } = catalog.options;
  if (defaultModel === BUILTIN)
    return { state: 'ok', text: 'builtin (no model), which needs no key' };
  const { ok, text } = await testConnection(() => catalog.connect(defaultModel));
  return { state: ok ? 'ok' : 'failed', text: `${defaultModel}: ${text}` };
}
