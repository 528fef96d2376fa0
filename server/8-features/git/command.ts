import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Refusal } from '@/lib/refusal';
import type { GitUrl } from './url';

const KEPT_ERROR_CHARS = 4000;
/** Far more than the listing of any tree that a session can hold. */
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** These override the host's own settings, which otherwise apply: proxies, certificates and logins. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.sparseCheckout=false',
  'core.splitIndex=false',
  'index.version=2',
  'index.skipHash=false',
  'fetch.unpackLimit=1',
  'fetch.writeCommitGraph=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'pack.packSizeLimit=0',
];
/** Of git's variables, only these are passed on. The others could point it at another repository. */
const HOST_VARIABLES = /^GIT_(SSH|SSL_|PROXY_|HTTP_|CONFIG_|EXEC_PATH$)/;
const GUEST_VARIABLES = /^(PATH|SYSTEMROOT|\w+_PROXY|GIT_SSL_CA\w+|SSL_CERT_\w+)$/i;
const CREDENTIAL_HELPER = String.raw`!f() { printf 'username=%s\npassword=%s\n' "$SIDESTEP_GIT_USERNAME" "$SIDESTEP_GIT_PASSWORD"; }; f`;

/** git ended with an error. The message is the end of what it printed. */
export class GitFailure extends Error {}

export class TooLarge extends Error {}

interface RunOptions {
  input?: string | Buffer;
  /** Gets git's messages and progress as they come. */
  onMessage?: (text: string) => void;
  signal?: AbortSignal;
}

/** Runs git on one bare repository of ours, such that it can neither prompt nor run what was cloned. */
export class Git {
  private readonly env: NodeJS.ProcessEnv;
  private readonly settings = [...SETTINGS];

  constructor(
    readonly folder: string,
    { isLocal, credentials }: GitUrl,
    isHost: boolean,
    private readonly signal?: AbortSignal,
  ) {
    this.env = {
      ...(isHost ? hostEnvironment() : guestEnvironment(folder)),
      GIT_DIR: folder,
      GIT_ALLOW_PROTOCOL: `https:http:ssh:git${isLocal ? ':file' : ''}`,
      // A partial clone on this machine would fetch what it lacks with commands from its own settings.
      GIT_NO_LAZY_FETCH: '1',
      GIT_TERMINAL_PROMPT: '0',
      GIT_ASKPASS: '',
      SSH_ASKPASS_REQUIRE: 'never',
      GCM_INTERACTIVE: 'never',
      LC_ALL: 'C',
      SIDESTEP_GIT_USERNAME: credentials?.username,
      SIDESTEP_GIT_PASSWORD: credentials?.password,
    } as Partial<NodeJS.ProcessEnv> as NodeJS.ProcessEnv;
    // A redirect could lead away from the addresses that the host allows.
    if (!isHost) this.settings.push('http.followRedirects=false');
    // This keeps them off the command line, from other servers, and out of the host's keychain.
    if (credentials)
      this.settings.push(
        'credential.helper=',
        `credential.${credentials.origin}.helper=${CREDENTIAL_HELPER}`,
      );
  }

  async text(args: string[], options?: RunOptions): Promise<string> {
    return (await this.run(args, options)).toString().trimEnd();
  }

  async lines(args: string[], options?: RunOptions): Promise<string[]> {
    return (await this.text(args, options)).split('\n').filter(Boolean);
  }

  async run(args: string[], { input, onMessage, signal }: RunOptions = {}): Promise<Buffer> {
    const overflow = new AbortController();
    const stop = AbortSignal.any([overflow.signal, this.signal ?? [], signal ?? []].flat());
    stop.throwIfAborted();
    const child = spawn('git', [...this.settings.flatMap((each) => ['-c', each]), ...args], {
      cwd: this.folder,
      env: this.env,
      // With no terminal, ssh cannot ask for a password or about a host's key.
      detached: process.platform !== 'win32',
    });
    const kill = (): void => {
      try {
        if (child.pid) process.kill(-child.pid);
      } catch {
        child.kill();
      }
    };
    stop.addEventListener('abort', kill);
    process.prependListener('exit', kill);

    const output: Buffer[] = [];
    let [bytes, messages] = [0, ''];
    child.stdout.on('data', (chunk: Buffer) => {
      if ((bytes += chunk.length) <= MAX_OUTPUT_BYTES) output.push(chunk);
      else overflow.abort(new TooLarge());
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      messages = (messages + text).slice(-KEPT_ERROR_CHARS);
      onMessage?.(text);
    });
    child.stdin.on('error', () => {}).end(input);
    try {
      const [exitCode] = (await once(child, 'close').catch(explainMissingGit)) as [number | null];
      stop.throwIfAborted();
      if (exitCode !== 0) throw new GitFailure(messages);
      return Buffer.concat(output);
    } finally {
      stop.removeEventListener('abort', kill);
      process.off('exit', kill);
    }
  }
}

function hostEnvironment(): object {
  return variablesWhere((name) => !name.startsWith('GIT_') || HOST_VARIABLES.test(name));
}

/** Nobody but the host clones with the host's keys and passwords. */
function guestEnvironment(home: string): object {
  return {
    ...variablesWhere((name) => GUEST_VARIABLES.test(name)),
    HOME: home,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_SSH_COMMAND: 'ssh -F /dev/null -o PreferredAuthentications=none',
  };
}

function variablesWhere(isKept: (name: string) => boolean): object {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
}

function explainMissingGit(error: NodeJS.ErrnoException): never {
  if (error.code !== 'ENOENT') throw error;
  throw new Refusal(
    "git is not installed on the server's machine. Install it, or download the repository and give its folder.",
  );
}
