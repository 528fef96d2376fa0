import { BUILTIN } from '@/lib/agent/runs';
import { logger } from '@/server/1-core/log';
import { VERSION } from '@/server/1-core/package';
import { describeDatabase } from '@/server/2-store/database-url';
import { describeEnforcement } from '@/server/3-sandbox/enforcement';
import { startPages } from '../http/pages';
import { startServer, type RunningServer } from '../server';
import type { Settings } from '../settings';
import { openInBrowser } from './links';
import { withProgress } from './progress';

const SHUTDOWN_MS = 25_000;

export async function serve(settings: Settings, opensBrowser: boolean): Promise<RunningServer> {
  // At a terminal, routine lines would bury the link.
  logger.level = settings.logLevel ?? (process.stderr.isTTY ? 'warn' : 'info');
  const server = await withProgress((progress) => startServer(settings, progress, startPages));
  // One session's fault must not end everyone else's.
  process.on('unhandledRejection', (error) => logger.error({ err: error }, 'unhandled rejection'));
  let isStopping = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      if (isStopping) return;
      logger.info({ signal }, 'stopping');
      isStopping = true;
      console.log('\nStopping. Sessions are saved.');
      setTimeout(() => process.exit(1), SHUTDOWN_MS).unref();
      void server.close().then(() => process.exit(0));
    });
  }

  // Next.js takes half a second to render a page the first time, so do that before a visitor comes.
  await fetch(`${server.url}/s/warm-up`).then(
    (page) => page.arrayBuffer(),
    () => {},
  );
  const { name: sandbox, enforces } = server.selection.backend;
  logger.info({ version: VERSION, url: server.url, sandbox, enforces }, 'started');
  console.log(banner(settings, server));
  if (opensBrowser) await openInBrowser(hostLink(server.url, server.hostKey));
  return server;
}

function hostLink(base: string, hostKey: string): string {
  return `${base}/#key=${encodeURIComponent(hostKey)}`;
}

function banner(settings: Settings, server: RunningServer): string {
  // A cluster's logs are collected, and more people read them than may have the key.
  const isLogged = settings.database && settings.variables.KUBERNETES_SERVICE_HOST;
  const hostKey = isLogged ? 'SIDESTEP_HOST_KEY' : server.hostKey;
  const { url, selection, linkBase, peerUrl, defaultModel } = server;
  const { backend, info, skipped } = selection;
  const limits = describeEnforcement(backend);
  const rows = [
    ['Sandbox', `${backend.name}, Python ${info.version}`],
    backend.place !== undefined && ['', `At ${backend.place}`],
    ...skipped.map((reason) => ['', `Not ${reason}`]),
    backend.isolation === 'none' && [
      '',
      'WARNING: no isolation. Whoever controls a session controls this machine.',
    ],
    !info.pytest && [
      '',
      'It has no pytest, and none could be installed. unittest and plain scripts run.',
    ],
    ['Limits', limits.text],
    limits.warning !== undefined && ['', `WARNING: ${limits.warning}`],
    [
      'Model',
      defaultModel === BUILTIN
        ? 'builtin (no model); add one with --model, or on the settings page'
        : defaultModel,
    ],
    ['Data', settings.database ? describeDatabase(settings.database.url) : settings.dataDir],
    peerUrl !== undefined && ['Cluster', `The other servers reach this one at ${peerUrl}`],
    [
      'Links',
      linkBase
        ? `start with ${linkBase}`
        : settings.share
          ? 'use the address that you open the page at'
          : 'work on this machine; --share opens them to your network',
    ],
  ].filter((row) => row !== false);
  const table = rows.map(([name = '', value]) => `  ${name.padEnd(9)}${value}`);
  return [
    `\nSidestep ${VERSION} is running.\n`,
    ...table,
    '\nOpen this link. It holds the host key, so keep it to yourself:\n',
    `  ${hostLink(url, hostKey)}\n`,
    ...(settings.publicUrl
      ? [`From another machine: ${hostLink(settings.publicUrl, hostKey)}\n`]
      : []),
  ].join('\n');
}
