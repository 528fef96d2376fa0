import { afterAll, beforeAll, beforeEach, expect } from 'vitest';
import { py } from './environment';
import { startScriptedModel } from './scripted-model';
import { useServer } from './test-server';

export const KEY = 'key-that-must-stay-secret';

export const MEDIAN = py`
  def median(values):
      middle = len(values) // 2
      return values[middle]

  print(median([9, 1, 5]))
`;
export const FIX = {
  tool: 'rewrite',
  args: { path: 'main.py', start: 3, code: '    return sorted(values)[middle]' },
};

/** A server whose three providers are all one scripted endpoint. */
export function useAgentServer(env = {}, flags = {}) {
  const rig = {
    model: undefined,
    open: () =>
      rig.server.host.program(MEDIAN, { expectedOutput: '5', task: 'The median is wrong.' }),
    /** Each turn is a reply, or a function that gives one. */
    script(...turns) {
      rig.model.script = turns.map((turn) => (typeof turn === 'function' ? turn : () => turn));
    },
    sent: (at) => JSON.stringify(rig.model.requests.at(at).body),
  };
  beforeAll(async () => void (rig.model = await startScriptedModel()));
  beforeEach(
    () => void Object.assign(rig.model, { requests: [], script: [], otherwise: undefined }),
  );
  afterAll(() => rig.model.close());
  rig.server = useServer(flags, () => ({
    OPENAI_API_KEY: KEY,
    OPENAI_BASE_URL: rig.model.url,
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: rig.model.url.replace('/v1', ''),
    SIDESTEP_COMPATIBLE_URL: rig.model.url,
    SIDESTEP_MODEL: 'openai:scripted',
    ...env,
  }));
  return rig;
}

export class RunClient {
  constructor(
    readonly session,
    readonly id: string,
  ) {}

  static async start(session, body = {}) {
    return new RunClient(session, (await session.post('/runs', body)).run);
  }

  post(what: string, body = {}) {
    return this.session.post(`/runs/${this.id}/${what}`, body);
  }

  /** Its state once it has paused or ended. */
  async settled(timeout = 50_000) {
    const read = () => this.session.get(`/runs/${this.id}`);
    await expect.poll(async () => (await read()).state, { timeout }).not.toBe('running');
    return read();
  }

  /** For an outside agent, whose run goes on between its calls. */
  async paused() {
    const read = () => this.session.get(`/runs/${this.id}`);
    await expect.poll(async () => (await read()).state).toBe('paused');
    return (await read()).pause;
  }

  async resume(body = {}) {
    await this.post('resume', body);
    return this.settled();
  }
}

export async function runToEnd(session, body = {}, timeout?: number) {
  return (await RunClient.start(session, body)).settled(timeout);
}
