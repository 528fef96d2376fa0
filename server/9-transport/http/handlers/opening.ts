import { SYSTEM } from '@/lib/actors';
import { fromBenchmark, fromGit, type OPENING_ROUTES } from '@/lib/contract/routes/opening';
import { fromPuzzle } from '@/lib/contract/routes/sessions';
import { parseRunCommand } from '@/lib/running/run-command';
import { InvalidRequest, parseOrThrow } from '@/server/1-core/errors';
import type { Limits } from '@/server/1-core/limits';
import { ownerOf, type Principal } from '@/server/1-core/principal';
import { checkTimeLimit } from '@/server/4-workbench/time-limit';
import type { Sessions } from '@/server/7-session/sessions';
import type { AllowList } from '@/server/8-features/accounts/allow-list';
import type { OwnPuzzles } from '@/server/8-features/accounts/own-puzzles';
import type { Quotas } from '@/server/8-features/accounts/quotas';
import type { Benchmarks } from '@/server/8-features/benchmarks/benchmarks';
import { checkMayRead } from '@/server/8-features/benchmarks/datasets/well-known';
import { readRepository } from '@/server/8-features/git/project';
import type { Installer } from '@/server/8-features/install/installer';
import { withProjectInstalled, type Opening } from '@/server/8-features/install/new-project';
import type { Reporter } from '@/server/8-features/install/reporter';
import { parseOwnCode, sessionFromOwnCode } from '@/server/8-features/uploads/own-code';
import { orNotFound } from '../errors';
import type { Handlers } from '../handler';
import type { Links } from '../links';
import type { ProgressBoard } from '../progress-board';
import { WRONG_BODY } from '../request';
import { readUpload } from './upload-body';

type Body = Record<string, unknown>;
type Open = (body: Body, reporter: Reporter, caller: Principal) => Promise<Opening>;

interface Sources {
  ownPuzzles: OwnPuzzles;
  allowList: AllowList;
  quotas: Quotas;
  benchmarks: Pick<Benchmarks, 'newSession'>;
  installer: Installer;
}

export function openingHandlers(
  sessions: Sessions,
  { ownPuzzles, allowList, quotas, benchmarks, installer }: Sources,
  links: Links,
  board: ProgressBoard,
  { limits, hasPytest }: { limits: Limits; hasPytest: boolean },
): Handlers<typeof OPENING_ROUTES> {
  const openPuzzle: Open = async (body, _reporter, caller) => {
    const library = ownPuzzles.of(ownerOf(caller));
    const { puzzle, tour, seconds } = parseOrThrow(fromPuzzle, body, WRONG_BODY);
    checkTimeLimit(seconds, limits);
    const copy = await (await orNotFound(() => library.get(puzzle))).session(tour);
    return { session: { ...copy, setup: { ...copy.setup, seconds } }, notices: [] };
  };

  const openBenchmark: Open = async (body, reporter, caller) => {
    const { benchmark, ...fields } = parseOrThrow(fromBenchmark, body, WRONG_BODY);
    checkTimeLimit(fields.seconds, limits);
    if (fields.run) parseRunCommand(fields.run);
    checkMayRead(caller, benchmark.dataset);
    const task = await benchmarks.newSession(benchmark, reporter, (image) => {
      if (caller.role !== 'host') allowList.check('image', image);
    });
    return { session: { ...task, setup: { ...task.setup, ...fields } }, notices: [] };
  };

  const openUpload: Open = async (body, reporter, caller) => {
    const { install, python, ...code } = await parseOwnCode(body, WRONG_BODY);
    checkTimeLimit(code.seconds, limits);
    const installs = wantsInstall(install, python);
    if (installs) await quotas.checkMayInstall(ownerOf(caller));
    const { session, folder } = await sessionFromOwnCode(code, hasPytest || installs);
    const opening = { session, notices: [] };
    if (!installs) return opening;
    return withProjectInstalled(installer, opening, { python, versionLabel: folder }, reporter);
  };

  const openRepository: Open = async (body, reporter, caller) => {
    const { git, install, python, ...fields } = parseOrThrow(fromGit, body, WRONG_BODY);
    checkTimeLimit(fields.seconds, limits);
    const installs = wantsInstall(install, python);
    if (installs) await quotas.checkMayInstall(ownerOf(caller));
    const isHost = caller.role === 'host';
    if (!isHost) allowList.check('git', git.url);
    const { files, executable, title, notes, tag, history } = await readRepository(git, {
      ...reporter,
      isHost,
    });
    const code = { title, project: true, ...fields, files, executable };
    const { session } = await sessionFromOwnCode(code, hasPytest || installs);
    const opening = { session: { ...session, history }, notices: notes };
    if (!installs) return opening;
    return withProjectInstalled(installer, opening, { python, versionLabel: tag }, reporter);
  };

  const bySource = new Map([
    ['puzzle', openPuzzle],
    ['files', openUpload],
    ['zip', openUpload],
    ['git', openRepository],
    ['benchmark', openBenchmark],
  ]);

  const open: Open = (body, reporter, caller) => {
    const given = Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
    if ('benchmark' in given && (given.install || given.python))
      throw new InvalidRequest(
        'A benchmark task brings its own environment, so it takes no "install" or "python".',
      );
    const [chosen, other] = [...bySource].filter(([key]) => key in given);
    if (!chosen || other)
      throw new InvalidRequest(
        'Give either "puzzle", an id from /api/puzzles, or "files", or "zip", or "git", or "benchmark".',
      );
    return chosen[1](given, reporter, caller);
  };

  return {
    'POST /sessions': async (request) => {
      const { context, principal, query } = request;
      const { session: wanted, notices } = await board.during(
        principal,
        query.progress,
        async (reporter) => open(await readUpload(context), reporter, principal),
      );
      const owner = ownerOf(principal);
      const contents = [...wanted.files.values(), ...(wanted.history?.values() ?? [])];
      await quotas.checkRoom(
        owner,
        contents.reduce((sum, { length }) => sum + length, 0),
      );
      const session = await sessions.create(principal.actor, { ...wanted, owner });
      for (const text of notices) await session.log.append(SYSTEM, { type: 'notice', text });
      return links.ofNewSession(session, request);
    },
  };
}

function wantsInstall(install: boolean | undefined, python: string | undefined): boolean {
  if (install === false && python)
    throw new InvalidRequest('"python" is the version of what "install" makes, so it needs that.');
  return install ?? python !== undefined;
}
