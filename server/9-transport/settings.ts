import { isIP } from 'node:net';
import { resolve } from 'node:path';
import envPaths from 'env-paths';
import { Refusal } from '@/lib/refusal';
import { readLimits } from '@/server/1-core/limits';
import { LOG_LEVELS } from '@/server/1-core/log';
import { checkDatabaseUrl } from '@/server/2-store/database-url';
import type { StorageSettings } from '@/server/2-store/open';
import { BACKEND_NAMES } from '@/server/3-sandbox/backends';
import { readKubernetesSettings } from '@/server/3-sandbox/backends/kubernetes/settings';
import type { SandboxSettings } from '@/server/3-sandbox/select';
import { readAgentVariables, type AgentVariables } from '@/server/6-agents/models/variables';
import { AllowList } from '@/server/8-features/accounts/allow-list';
import {
  readProviderSettings,
  type ProviderSettings,
} from '@/server/8-features/accounts/provider-settings';

export interface Flags {
  port?: string;
  host?: string;
  share?: boolean;
  publicUrl?: string;
  dataDir?: string;
  sandbox?: string;
  image?: string;
  python?: string;
  model?: string;
  allowUnsandboxed?: boolean;
}

export interface Settings extends SandboxSettings, StorageSettings {
  /** Where the other servers of a cluster reach this one. */
  peerUrl?: string;
  port: number;
  host: string;
  share: boolean;
  publicUrl?: string;
  allowedHosts: string[];
  /** The sites whose pages may show a view link in a frame. */
  embedOrigins: string[];
  hostKey?: string;
  signIn?: ProviderSettings;
  allowList: AllowList;
  agent: AgentVariables;
  /** Where data sets are downloaded from. */
  hub: { endpoint: string; token?: string };
  allowUnsandboxed: boolean;
  logLevel?: string;
  /** All of them, for an install to find pip's and uv's among them. */
  variables: Record<string, string | undefined>;
}

/** A flag wins over its variable, and an empty variable counts as unset. */
export function readSettings(flags: Flags, env: Record<string, string | undefined>): Settings {
  const variable = (name: string): string | undefined => env[name]?.trim() || undefined;
  const port = flags.port ?? variable('PORT') ?? '3000';
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65535) {
    throw new Refusal(`The port must be a number from 0 to 65535, not "${port}".`);
  }
  const wanted = flags.sandbox ?? variable('SIDESTEP_SANDBOX') ?? 'auto';
  const sandbox = (['auto', ...BACKEND_NAMES] as const).find((name) => name === wanted);
  if (!sandbox)
    throw new Refusal(`The sandbox must be auto, ${BACKEND_NAMES.join(', ')}; not "${wanted}".`);
  const hostKey = variable('SIDESTEP_HOST_KEY');
  if (hostKey && !/^[!-~]+$/.test(hostKey))
    throw new Refusal(
      'SIDESTEP_HOST_KEY must be ASCII with no spaces, because it travels in a header.',
    );
  const logLevel = variable('SIDESTEP_LOG_LEVEL');
  if (logLevel && !LOG_LEVELS.some((level) => level === logLevel))
    throw new Refusal(
      `SIDESTEP_LOG_LEVEL must be one of ${LOG_LEVELS.join(', ')}; not "${logLevel}".`,
    );

  return {
    logLevel,
    variables: env,
    limits: readLimits(variable),
    port: Number(port),
    host: flags.host ?? (flags.share ? '0.0.0.0' : (variable('SIDESTEP_HOST') ?? '127.0.0.1')),
    share: flags.share ?? false,
    publicUrl: parsePublicUrl(flags.publicUrl ?? variable('SIDESTEP_PUBLIC_URL')),
    allowedHosts: variable('SIDESTEP_ALLOWED_HOSTS')?.split(/[\s,]+/) ?? [],
    embedOrigins:
      variable('SIDESTEP_EMBED_ORIGINS')
        ?.match(/[^\s,]+/g)
        ?.map(parseEmbedOrigin) ?? [],
    dataDir: resolve(
      flags.dataDir ?? variable('SIDESTEP_DATA_DIR') ?? envPaths('sidestep', { suffix: '' }).data,
    ),
    hostKey,
    database: databaseOf(variable('SIDESTEP_DATABASE_URL'), hostKey),
    peerUrl: parsePeerUrl(variable('SIDESTEP_PEER_URL')),
    kubernetes: readKubernetesSettings(variable),
    signIn: readProviderSettings(variable),
    allowList: new AllowList(variable),
    sandbox,
    image: flags.image ?? variable('SIDESTEP_IMAGE'),
    baseImage: variable('SIDESTEP_BASE_IMAGE'),
    buildNetwork: variable('SIDESTEP_BUILD_NETWORK'),
    packageIndex: variable('PIP_INDEX_URL'),
    trustedHosts: variable('PIP_TRUSTED_HOST'),
    python: flags.python ?? variable('SIDESTEP_PYTHON') ?? 'python3',
    agent: readAgentVariables(flags.model, variable),
    hub: {
      endpoint: variable('HF_ENDPOINT') ?? 'https://huggingface.co',
      token: variable('HF_TOKEN'),
    },
    allowUnsandboxed: flags.allowUnsandboxed ?? false,
  };
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

function databaseOf(url?: string, hostKey?: string): Settings['database'] {
  if (!url) return undefined;
  checkDatabaseUrl('SIDESTEP_DATABASE_URL', url);
  if (hostKey) return { url, hostKey };
  throw new Refusal(
    'SIDESTEP_DATABASE_URL needs SIDESTEP_HOST_KEY too, the same on every server. "openssl rand -hex 24" makes one.',
  );
}

function parsePeerUrl(text?: string): string | undefined {
  if (!text || (/^http:\/\/[^/@]+\/?$/.test(text) && URL.canParse(text)))
    return text && new URL(text).origin;
  throw new Refusal(
    `SIDESTEP_PEER_URL must be like http://10.0.0.5:3000, with no path; not "${text}".`,
  );
}

function parseEmbedOrigin(text: string): string {
  const origin = /^(https?:\/\/(?:\*\.)?[a-z\d.-]+(?::\d+)?)\/?$/i.exec(text)?.[1];
  if (origin) return origin.toLowerCase();
  throw new Refusal(
    `SIDESTEP_EMBED_ORIGINS must list sites like https://courses.example.org, with no path; not "${text}".`,
  );
}

function parsePublicUrl(text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname !== '/') {
    throw new Refusal(
      `The public URL must be like https://debug.example.org, with no path; not "${text}".`,
    );
  }
  return url.origin;
}
