import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '@/server/1-core/package';
import { ApiClient } from './api-client';
import { BACKENDS, temporaryFolder } from './environment';

const USERS_OWN =
  /^(FORCE_COLOR|ANTHROPIC_|OPENAI_|SIDESTEP_(?!IMAGE|BASE_IMAGE|BUILD_NETWORK|PYTHON))/;

/** The built `sidestep` command as a user starts it, on the best back end that works here. */
export class ProductionServer {
  readonly dataDir = temporaryFolder();
  link = '';
  host!: ApiClient;
  child!: ChildProcessWithoutNullStreams;
  /** A command that the server is started through. */
  wrapper: string[] = [];
  bin = packagePath('bin/sidestep.js');
  /** Who it runs as, if not the user of the tests. */
  user: { uid?: number; gid?: number } = {};
  private port = '0';

  constructor(
    private readonly flags: string[] = [],
    private readonly env = {},
  ) {}

  async start() {
    const args = [this.bin, 'serve', '--port', this.port, '--no-open', ...this.flags];
    const [command = '', ...rest] = [...this.wrapper, process.execPath, ...args];
    this.child = spawn(command, rest, this.options());
    let output = '';
    this.child.stderr.on('data', (chunk) => (output += chunk));
    this.link = await new Promise((resolve, reject) => {
      this.child.stdout.on('data', (chunk) => {
        const link = /http\S+#key=\S+(?=\n)/.exec((output += chunk))?.[0];
        if (link) resolve(link);
      });
      this.child.once('exit', () => reject(new Error(`The server did not start:\n${output}`)));
    });
    const { origin, port, hash } = new URL(this.link);
    this.port = port;
    this.host = new ApiClient(origin, hash.replace('#key=', ''));
    return this;
  }

  /** Starts another `sidestep` command. `ended` resolves whatever its exit status. */
  launch(args: string[], { cwd = this.dataDir, env = {}, input = '' } = {}) {
    const options = this.options();
    const running = promisify(execFile)(process.execPath, [this.bin, ...args], {
      ...options,
      cwd,
      env: { ...options.env, ...env },
    });
    running.child.stdin?.end(input);
    const ended = running.then(
      (output) => ({ code: 0, ...output }),
      ({ code, stdout, stderr }) => ({ code, stdout, stderr }),
    );
    return { child: running.child, ended };
  }

  /** Runs another `sidestep` command, with this server's settings. */
  async command(...args: string[]) {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [this.bin, ...args],
      this.options(),
    );
    return { stdout, read: (path: string) => readFileSync(join(this.dataDir, path), 'utf8') };
  }

  // Away from the checkout, whose .env may hold real keys.
  private options() {
    const own = { SIDESTEP_DATA_DIR: this.dataDir, SIDESTEP_SANDBOX: BACKENDS[0] };
    const inherited = Object.entries(process.env).filter(([name]) => !USERS_OWN.test(name));
    return {
      ...this.user,
      cwd: this.dataDir,
      env: { ...(Object.fromEntries(inherited) as NodeJS.ProcessEnv), ...own, ...this.env },
    };
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    if (this.child?.kill(signal)) await once(this.child, 'exit');
  }

  async dispose() {
    await this.stop();
    rmSync(this.dataDir, { recursive: true, force: true });
  }
}
