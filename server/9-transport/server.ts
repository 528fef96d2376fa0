import { createServer, type RequestListener } from 'node:http';
import { hostname } from 'node:os';
import { getRequestListener } from '@hono/node-server';
import { Refusal } from '@/lib/refusal';
import { Forbidden, Unavailable } from '@/server/1-core/errors';
import { inBackground, logger } from '@/server/1-core/log';
import { VERSION } from '@/server/1-core/package';
import { claimDataFolder } from '@/server/2-store/data-folder';
import { openStorage } from '@/server/2-store/open';
import { hashOf } from '@/server/2-store/revision';
import type { Progress } from '@/server/3-sandbox/backend';
import { sweepOrphans } from '@/server/3-sandbox/orphans';
import { SandboxPool } from '@/server/3-sandbox/pool';
import { selectBackend, type Selection } from '@/server/3-sandbox/select';
import { ModelCatalog } from '@/server/6-agents/models/catalog';
import { sweepIdle } from '@/server/7-session/idleness';
import { Sessions } from '@/server/7-session/sessions';
import { Access } from '@/server/8-features/access/access';
import { Authenticator } from '@/server/8-features/access/authenticator';
import { FailureLimiter } from '@/server/8-features/access/failure-limiter';
import { RateLimiter } from '@/server/8-features/access/rate-limiter';
import { sweepOld } from '@/server/8-features/accounts/retention';
import { Benchmarks } from '@/server/8-features/benchmarks/benchmarks';
import { Datasets } from '@/server/8-features/benchmarks/datasets/datasets';
import { Classes } from '@/server/8-features/classroom/classes';
import { Policies } from '@/server/8-features/classroom/policy';
import { Installer } from '@/server/8-features/install/installer';
import { Metrics } from '@/server/8-features/metrics';
import { Grader } from '@/server/8-features/puzzles/grader';
import { HintsAndChecks } from '@/server/8-features/puzzles/hints-and-checks';
import { PuzzleLibrary } from '@/server/8-features/puzzles/library';
import { reserveIdsInUse } from '@/server/8-features/puzzles/usage';
import { assembleAccounts } from './assemble-accounts';
import { followAnnouncements } from './cluster/announcements';
import { Router } from './cluster/router';
import { createApi } from './http/api';
import { writeError } from './http/errors';
import { accountHandlers } from './http/handlers/accounts';
import { agentHandlers } from './http/handlers/agents';
import { attachmentHandlers } from './http/handlers/attachments';
import { benchmarkHandlers } from './http/handlers/benchmarks';
import { checkoutHandlers } from './http/handlers/checkouts';
import { classHandlers } from './http/handlers/classes';
import { historyHandlers } from './http/handlers/history';
import { installHandlers } from './http/handlers/install';
import { lookHandlers } from './http/handlers/looks';
import { mcpHandlers } from './http/handlers/mcp';
import { navigationHandlers } from './http/handlers/navigation';
import { openingHandlers } from './http/handlers/opening';
import { puzzleHandlers } from './http/handlers/puzzles';
import { recordingHandlers } from './http/handlers/recordings';
import { serverHandlers } from './http/handlers/server';
import { sessionHandlers } from './http/handlers/sessions';
import { settingsHandlers } from './http/handlers/settings';
import { sharingHandlers } from './http/handlers/sharing';
import { signInHandlers } from './http/handlers/sign-in';
import { studentHandlers } from './http/handlers/students';
import { Links } from './http/links';
import { isWildcard, listen, networkAddress, peerUrlOf } from './http/listen';
import { originCheck } from './http/origins';
import type { Pages } from './http/pages';
import { ProgressBoard, progressHandlers } from './http/progress-board';
import { isLoopback, type Settings } from './settings';
import { attachSockets } from './sockets/sockets';

/** Longer than a proxy or a client keeps an idle connection, so that none reuses one as it closes. */
const KEEP_ALIVE_MS = 65_000;

export interface RunningServer {
  url: string;
  linkBase?: string;
  /** In a cluster. */
  peerUrl?: string;
  hostKey: string;
  selection: Selection;
  defaultModel: string;
  close(): Promise<void>;
}

/** Puts the parts together. Quick checks come before slow steps, so that a mistake shows at once. */
export async function startServer(
  settings: Settings,
  progress: Progress,
  startPages?: (embedOrigins: string[]) => Promise<Pages>,
): Promise<RunningServer> {
  const undo: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    if (settings.sandbox === 'process') refuseExposure(settings);
    const folder = await claimDataFolder(settings.dataDir, settings.hostKey);
    undo.push(folder.release);
    const { hostKey } = folder;

    // The port is taken now, so that a clash shows before minutes are spent on the image.
    let handle: RequestListener = (_request, response) =>
      writeError(response, new Unavailable('starting', 'Sidestep is still starting.'));
    const check = originCheck(settings);
    const http = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
      const refusal = check(request.headers);
      if (refusal) writeError(response, new Forbidden(refusal));
      else handle(request, response);
    });
    const { url, port } = await listen(http, settings.host, settings.port);
    undo.push(() => http.close().closeAllConnections());
    await folder.announce(url);

    progress('Opening the database');
    const { store, documents, secrets, puzzleRoot, puzzleCopy } = await openStorage(settings);
    const { cluster } = store;
    undo.push(() => store.close());
    const catalog = await ModelCatalog.open(secrets, settings.agent);
    const installation = cluster.id ?? `${hostname()} ${settings.dataDir}`;
    const identity = { installation: hashOf(installation).slice(0, 12), server: cluster.serverId };
    const selection = await selectBackend({ ...settings, identity }, progress);
    if (selection.backend.isolation === 'none') refuseExposure(settings, selection.skipped);

    undo.push(await sweepOrphans(selection.backend, cluster));
    const sandboxes = new SandboxPool(selection.backend, cluster);
    undo.push(() => sandboxes.close());
    sandboxes.fill();
    const installer = new Installer(sandboxes, selection.info.version, settings.variables);

    progress('Starting the web server');
    const pages = await startPages?.(settings.embedOrigins);
    undo.push(() => pages?.close());
    const library = new PuzzleLibrary(puzzleRoot, puzzleCopy);
    await reserveIdsInUse({ library, store });
    const grader = new Grader(sandboxes);
    const hintsAndChecks = new HintsAndChecks(library, grader);
    const datasets = new Datasets(settings.dataDir, settings.hub);
    const benchmarks = new Benchmarks({ documents, datasets }, sandboxes);
    const access = new Access(store.access, store.accounts, cluster, hostKey);
    const owners = assembleAccounts(settings, {
      store,
      access,
      sandboxes,
      catalog,
      library,
      hostKey,
    });
    const { quotas, funds, audit, provider } = owners;
    const metrics = new Metrics();
    const sessions = new Sessions(store, sandboxes, (session) => {
      metrics.follow(session);
      quotas.follow(session);
      hintsAndChecks.follow(session);
      benchmarks.follow(session);
      inBackground(classes.follow(session), "following a student's session");
    });
    undo.push(
      () => sessions.close(),
      () => grader.close(),
      () => benchmarks.close(),
      sweepIdle(sessions, sandboxes, (error) =>
        logger.error({ err: error }, 'stopping an idle session failed'),
      ),
    );
    undo.push(sweepOld({ store, sessions, audit }, settings.limits.retentionDays));
    const classes: Classes = new Classes({ store, sessions, access, library, sandboxes });
    if (!cluster.isShared) await classes.presentations.endAll();
    undo.push(() => classes.presentations.close());
    const shared = settings.share && isWildcard(settings.host) ? networkAddress() : undefined;
    const linkBase = settings.publicUrl ?? (shared && `http://${shared}:${port}`);
    const { name: sandbox, limits } = selection.backend;
    const { embedOrigins } = settings;
    const info = { version: VERSION, sandbox, ...(embedOrigins.length > 0 && { embedOrigins }) };
    const mayHoldClasses = sandbox !== 'process' || settings.allowUnsandboxed;
    const rateLimiter = new RateLimiter(settings.limits);
    const authenticator = new Authenticator(access, rateLimiter, sessions, store);
    const failures = new FailureLimiter(settings.limits);
    const policies = new Policies(store, access, funds, quotas, settings.limits);
    const links = new Links(access, linkBase);
    const board = new ProgressBoard();
    undo.push(() => board.close());
    const parts = { ...owners, store, sessions, classes, library, access, authenticator, links };
    followAnnouncements({ ...parts, hintsAndChecks });
    // It does not listen: the router gives it what is this server's to answer.
    const local = createServer();
    const router = new Router(cluster, local);
    const handlers = {
      ...accountHandlers(parts, owners.warnings),
      ...signInHandlers(provider, parts),
      ...serverHandlers(info, store, sandboxes, sessions, metrics, () => router.isCutOff),
      ...settingsHandlers(funds, policies),
      ...openingHandlers(sessions, { ...owners, benchmarks, installer }, links, board, {
        limits,
        hasPytest: selection.info.pytest,
      }),
      ...installHandlers(installer, sandboxes.environments, board, quotas),
      ...progressHandlers(board, cluster),
      ...sessionHandlers(sessions, store, links, benchmarks, owners),
      ...historyHandlers(sessions, store, policies, links),
      ...checkoutHandlers,
      ...recordingHandlers,
      ...lookHandlers,
      ...navigationHandlers,
      ...sharingHandlers(access, store.access, owners, links),
      ...agentHandlers(sessions, access, policies, links),
      ...mcpHandlers(policies),
      ...attachmentHandlers(authenticator, policies),
      ...puzzleHandlers(library, grader, hintsAndChecks, store, owners),
      ...benchmarkHandlers(datasets, board),
      ...classHandlers(parts, { mayHoldClasses, hasSignIn: provider !== undefined }),
      ...studentHandlers(parts),
    };
    const onAccessChanged = () => cluster.announce({ type: 'allowances-changed' });
    const api = getRequestListener(
      createApi({
        handlers,
        authenticator,
        policies,
        classes,
        failures,
        limits,
        metrics,
        onAccessChanged,
      }).fetch,
      { overrideGlobalObjects: false },
    );
    local.on('request', (request, response) => {
      const isPage = pages && !/^\/api(\/|$)/.test(request.url ?? '');
      void (isPage ? pages.handle : api)(request, response);
    });
    const io = attachSockets(
      local,
      {
        info,
        authenticator,
        access,
        rateLimiter,
        policies,
        failures,
        isClustered: cluster.isShared,
      },
      check,
      () => router.isLeaving,
    );
    handle = router.request;
    http.on('upgrade', router.upgrade);
    const peerUrl = cluster.isShared
      ? (settings.peerUrl ?? peerUrlOf(url, settings.host))
      : undefined;
    await router.join(peerUrl);
    // Closing the transports, unlike disconnecting, tells the pages to keep trying.
    undo.push(
      () => io.engine.close(),
      () => router.leave(sessions),
    );
    return {
      url,
      linkBase,
      peerUrl,
      hostKey,
      selection,
      defaultModel: catalog.options.defaultModel,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function refuseExposure(
  { host, publicUrl, allowedHosts, allowUnsandboxed }: Settings,
  skipped: string[] = [],
): void {
  const isPublic = publicUrl !== undefined || allowedHosts.length > 0;
  if (allowUnsandboxed || (isLoopback(host) && !isPublic)) return;
  throw new Refusal(
    [
      'The "process" sandbox has no isolation: anyone with a control link could do anything on this machine.',
      `So Sidestep will not serve it ${isPublic ? 'at a public URL' : `on ${host}`}. Install Docker or bubblewrap, or, if you trust everyone who will have a link, add --allow-unsandboxed.`,
      ...skipped.map((reason) => `  ${reason}`),
    ].join('\n'),
  );
}
