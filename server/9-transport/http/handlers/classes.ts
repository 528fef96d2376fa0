import { BUILTIN } from '@/lib/agent/runs';
import type { ClassSettings, Dashboard } from '@/lib/contract/classes';
import type { CLASS_ROUTES } from '@/lib/contract/routes/classes';
import { changesBetween } from '@/lib/files/changes';
import { Refusal } from '@/lib/refusal';
import { Forbidden, NotFound } from '@/server/1-core/errors';
import { ownerOf, type Principal } from '@/server/1-core/principal';
import type { Owner } from '@/server/2-store/accounts';
import type { Store, StoredClass, Student } from '@/server/2-store/store';
import type { Sessions } from '@/server/7-session/sessions';
import type { Access } from '@/server/8-features/access/access';
import type { Authenticator } from '@/server/8-features/access/authenticator';
import type { Accounts } from '@/server/8-features/accounts/accounts';
import { describePerson, type Audit } from '@/server/8-features/accounts/audit';
import type { Funds } from '@/server/8-features/accounts/funds';
import type { OwnPuzzles } from '@/server/8-features/accounts/own-puzzles';
import { NO_PROVIDER } from '@/server/8-features/accounts/provider-settings';
import type { Classes } from '@/server/8-features/classroom/classes';
import { dashboardCsv } from '@/server/8-features/classroom/dashboard';
import { dashboardOf, summaryOf } from '@/server/8-features/classroom/views';
import type { PuzzleLibrary } from '@/server/8-features/puzzles/library';
import type { Handlers } from '../handler';
import type { Links } from '../links';

const DEFAULTS = {
  agent: 'tutor',
  size: 30,
  attempts: 3,
  classTokens: null,
  studentTokens: null,
  isPaused: false,
  isClosed: false,
} as const;

interface ClassParts {
  classes: Classes;
  store: Store;
  sessions: Sessions;
  library: PuzzleLibrary;
  links: Links;
  access: Access;
  authenticator: Authenticator;
  accounts: Accounts;
  ownPuzzles: OwnPuzzles;
  funds: Funds;
  audit: Audit;
}

export function classHandlers(
  parts: ClassParts,
  { mayHoldClasses, hasSignIn }: { mayHoldClasses: boolean; hasSignIn: boolean },
): Handlers<typeof CLASS_ROUTES> {
  const { classes, store, sessions, links, access, accounts, funds, audit } = parts;
  const record = (principal: Principal, { code, settings }: StoredClass, text: string) =>
    audit.record(principal, `${text}, in the class "${settings.title}" (${code})`);

  /** A class keeps the puzzles and the model that it has, even if the server no longer offers them. */
  async function checkOffered(
    principal: Principal,
    owner: Owner,
    { puzzles = [], model = BUILTIN, needsSignIn }: Partial<ClassSettings>,
    current?: Pick<Dashboard, 'titles' | 'model'>,
  ): Promise<void> {
    if (needsSignIn && !hasSignIn) throw new Refusal(NO_PROVIDER);
    const library = parts.ownPuzzles.of(ownerOf(principal));
    for (const puzzle of puzzles)
      if (!Object.hasOwn(current?.titles ?? {}, puzzle)) await library.get(puzzle);
    if (model !== BUILTIN && model !== current?.model)
      (await funds.of(owner)).catalog.connect(model);
  }

  async function findStudent({ code }: StoredClass, id: string): Promise<Student> {
    const student = await store.classes.findStudent({ id });
    if (student?.code === code) return student;
    throw new NotFound('This class has no such student.');
  }

  return {
    'GET /classes': async ({ principal }) => {
      const listed = [];
      for (const each of await store.classes.list()) {
        if (!(await parts.authenticator.roleInClass(principal, each))) continue;
        const owner = each.owner ? await store.accounts.find({ id: each.owner }) : undefined;
        const isOwn = (each.owner ?? null) === ownerOf(principal);
        listed.push({
          ...summaryOf(each),
          ownerName: isOwn ? undefined : (owner?.name ?? 'the host'),
        });
      }
      return { classes: listed };
    },

    'POST /classes': async ({ principal, body }) => {
      if (!mayHoldClasses)
        throw new Forbidden(
          'The "process" sandbox has no isolation, so students could read the hidden tests and do anything on this machine. Install Docker or bubblewrap, or start with --allow-unsandboxed.',
        );
      const owner = ownerOf(principal);
      const { catalog, allowance } = await funds.of(owner);
      const model = (await allowance?.whySpent()) ? BUILTIN : catalog.options.defaultModel;
      const settings = { ...DEFAULTS, model, ...body };
      await checkOffered(principal, owner, settings);
      return summaryOf(await classes.create(settings, owner));
    },

    'GET /classes/:code': async ({ storedClass, standing, context }) => {
      classes.keepWarm(storedClass);
      await classes.presentations.noteTeacher(storedClass);
      const url = `${links.base(context)}/c/${storedClass.code}`;
      const staff = [];
      for (const { accountId: id, role } of await store.classes.listStaff(storedClass.code)) {
        const { name = '', email = null } = (await store.accounts.find({ id })) ?? {};
        if (id !== storedClass.owner) staff.push({ id, name, email, role });
      }
      return { ...(await dashboardOf(parts, storedClass)), url, staff, yourRole: standing };
    },

    'PATCH /classes/:code': async ({ principal, storedClass, body: { presenting, ...change } }) => {
      const { code, owner = null } = storedClass;
      await checkOffered(principal, owner, change, await dashboardOf(parts, storedClass));
      await classes.update(code, change);
      if (presenting) await classes.presentations.begin(code, presenting);
      else if (presenting !== undefined) await classes.presentations.end(code);
      return summaryOf(await classes.get(code));
    },

    'DELETE /classes/:code': async ({ principal, storedClass, standing }) => {
      if (standing !== 'owner') throw new Forbidden("Only the class's owner can delete it.");
      await classes.remove(storedClass.code);
      await record(principal, storedClass, 'Deleted all');
    },

    'POST /classes/:code/staff': async ({ principal, storedClass, body: { who, role } }) => {
      const [{ code, owner }, account] = [storedClass, await accounts.named(who)];
      if (account.id === owner) throw new Refusal(`${account.name} owns this class.`);
      const member = { code, accountId: account.id, role };
      await access.changeStaff(code, account.id, () => store.classes.setStaff(member));
      await record(principal, storedClass, `Gave ${describePerson(account)} the role of ${role}`);
    },

    'DELETE /classes/:code/staff/:account': async ({ principal, storedClass, params }) => {
      const [{ code }, account] = [storedClass, await accounts.get(params.account)];
      if (!(await store.classes.listStaff(code)).some(({ accountId }) => accountId === account.id))
        throw new NotFound("That account is not on this class's staff.");
      await access.changeStaff(code, account.id, () => store.classes.removeStaff(code, account.id));
      await record(principal, storedClass, `Removed ${describePerson(account)} from the staff`);
    },

    'GET /classes/:code/csv': async ({ storedClass, context }) =>
      context.body(dashboardCsv(await dashboardOf(parts, storedClass)), 200, {
        'Content-Type': 'text/csv; charset=utf-8',
        'Content-Disposition': `attachment; filename="class-${storedClass.code}.csv"`,
      }),

    'GET /classes/:code/diffs/:session': async ({ storedClass, params }) => {
      const session = await sessions.read(params.session);
      if (!session?.studentId) throw new NotFound('That session is not one of this class.');
      await findStudent(storedClass, session.studentId);
      const { workspace } = session.workbench;
      const { firstRevision, revision, progress } = session.log.state;
      const shown = progress.verdict?.solved ? progress.verdict.revision : revision;
      const first = await workspace.revision(firstRevision);
      return { changes: await changesBetween(first, await workspace.revision(shown)) };
    },

    'GET /classes/:code/students/:student/link': async ({ storedClass, params, context }) => {
      const { code, token } = await findStudent(storedClass, params.student);
      return { url: `${links.base(context)}/c/${code}#student=${token}` };
    },

    'DELETE /classes/:code/students/:student/hand': async ({ storedClass, params }) =>
      store.classes.setHand((await findStudent(storedClass, params.student)).id, null),

    'DELETE /classes/:code/students/:student': async ({ principal, storedClass, params }) => {
      const student = await findStudent(storedClass, params.student);
      await classes.removeStudent(student);
      await record(principal, storedClass, `Removed the student ${describePerson(student)}`);
    },
  };
}
