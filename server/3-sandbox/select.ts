import { messageOf, Refusal } from '@/lib/refusal';
import type { Backend, BackendSettings, Progress } from './backend';
import { BACKEND_KINDS, type BackendName } from './backends';
import { completionOf } from './launch';
import { compiledGreeting } from './runtime-bytecode';
import { Sandbox, type SandboxInfo } from './sandbox';

const MEASURING_MS = 30_000;

export interface SandboxSettings extends BackendSettings {
  sandbox: BackendName | 'auto';
}

export interface Selection {
  backend: Backend & { name: BackendName };
  info: SandboxInfo;
  /** Why each better back end was passed over. */
  skipped: string[];
}

/** The first back end that really starts a sandbox. */
export async function selectBackend(
  settings: SandboxSettings,
  progress: Progress,
): Promise<Selection> {
  const skipped: string[] = [];
  for (const { load, ...kind } of BACKEND_KINDS) {
    if (settings.sandbox === 'auto' ? 'isByNameOnly' in kind : settings.sandbox !== kind.name)
      continue;
    progress(`Trying the ${kind.name} sandbox`);
    try {
      const backend = await (await load()).createBackend(kind, settings, progress);
      const trial = await Sandbox.open(backend, { progress });
      try {
        const measured = (await backend.measured?.((args) => runPython(trial, args))) ?? backend;
        const greeting = await compiledGreeting(trial);
        return { backend: { ...measured, ...kind, greeting }, info: trial.info, skipped };
      } finally {
        await trial.close();
      }
    } catch (error) {
      skipped.push(`${kind.name}: ${messageOf(error)}`);
    }
  }
  throw new Refusal(
    ['No sandbox works here.', ...skipped.map((reason) => `  ${reason}`)].join('\n'),
  );
}

async function runPython(sandbox: Sandbox, args: string[]): Promise<string | undefined> {
  const child = sandbox.spawn({ argv: [sandbox.info.python, ...args], folder: 'work' });
  const { exitCode, output } = await completionOf(child, MEASURING_MS);
  return exitCode === 0 ? output : undefined;
}
