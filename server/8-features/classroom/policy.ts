import { BUILTIN, tokensOf } from '@/lib/agent/runs';
import type { ClassSettings } from '@/lib/contract/classes';
import { formatCount, plural } from '@/lib/text';
import { Forbidden } from '@/server/1-core/errors';
import { grantsOf } from '@/server/1-core/grants';
import { describeLimit, OverLimit, type Limits } from '@/server/1-core/limits';
import { isInCharge, ownerOf, type Principal } from '@/server/1-core/principal';
import type { ClassStore, Store, Student } from '@/server/2-store/store';
import type { ModelCatalog } from '@/server/6-agents/models/catalog';
import type { Policy } from '@/server/6-agents/plan';
import type { Session } from '@/server/7-session/session';
import type { ForkCreator } from '@/server/7-session/sessions';
import { REVOKED, type Access } from '../access/access';
import { guestAllowance } from '../access/guest-spending';
import type { Funds } from '../accounts/funds';
import type { Quotas } from '../accounts/quotas';
import { cellOf } from './dashboard';

const MAX_FORKS = 10;
const CLASS_ENDED = 'This class has ended.';

type Member = { student: Student; settings: ClassSettings };

/** What someone may do in a session beyond their role. Every route and socket message asks this. */
export class Policies {
  private readonly store: ClassStore;
  /** Those whose class was found not to be paused, since the last change to any class. */
  private mayType = new WeakSet<Principal>();

  constructor(
    private readonly sessions: Store,
    private readonly access: Access,
    private readonly funds: Funds,
    private readonly quotas: Quotas,
    private readonly limits: Limits,
  ) {
    this.store = sessions.classes;
    sessions.cluster.on('class-changed', () => (this.mayType = new WeakSet()));
  }

  /** As `checkNotPaused`, for the keys of one connection, each of which would cost two queries. */
  async checkMayType(principal: Principal, session: Session): Promise<void> {
    const { mayType } = this;
    if (!mayType.has(principal)) await this.checkNotPaused(principal, session);
    mayType.add(principal);
  }

  async checkNotPaused(principal: Principal, session: Session): Promise<void> {
    if ((await this.classOf(principal, session))?.settings.isPaused)
      throw new Forbidden('The teacher has paused the class.');
  }

  checkNotFull({ owner }: Session): Promise<void> {
    return this.quotas.checkNotFull(owner);
  }

  /** Checks the fork quotas. Forks of a guest's fork count against that guest too. */
  async authorizeFork(principal: Principal, session: Session, count = 1): Promise<ForkCreator> {
    const { actor, hash } = principal;
    if (isInCharge(principal)) return { actor };
    const member = await this.classOf(principal, session);
    if (member) await this.checkStudentMayFork(member.student, count);
    const guest = session.guest ?? (hash ? actor.id : `link of ${session.id}`);
    if ((await this.sessions.countSessionsOf(guest)) + count <= this.limits.guestSessions)
      return { actor, guest, through: grantsOf(principal) };
    throw new OverLimit(
      `That would be too many forks. Delete one that you no longer need. ${describeLimit(this.limits, 'guestSessions')}`,
    );
  }

  private async checkStudentMayFork({ code, id }: Student, count: number): Promise<void> {
    if (count > 1) throw new Forbidden('In a class, only the teacher can compare agents.');
    const work = await this.store.listWork(code, id);
    if (work.length - new Set(work.map(({ puzzle }) => puzzle)).size >= MAX_FORKS)
      throw new Forbidden(`A student can make ${MAX_FORKS} forks in a class, and you have.`);
  }

  /** An outside agent cannot be limited to tutoring, so it needs the agent's full role. */
  async forOutsideAgent(principal: Principal, session: Session): Promise<Policy> {
    await this.checkNotPaused(principal, session);
    const policy = await this.forAgent(principal, session);
    if (policy.refusal) throw new Forbidden(policy.refusal);
    if (policy.onlyStrategy)
      throw new Forbidden(
        `In this class, the agent is a ${policy.onlyStrategy} only, so no other agent can join.`,
      );
    return policy;
  }

  /** In a session, its owner pays for all but the host. */
  async forAgent(principal: Principal, session?: Session): Promise<Policy> {
    const isHost = principal.role === 'host';
    const { catalog, allowance: cap } = await this.funds.of(
      session && !isHost ? session.owner : ownerOf(principal),
    );
    if (isHost) return { catalog, mayRaiseBudgets: true };
    const policy = await this.forPerson(catalog, principal, session);
    if (!cap) return policy;
    const { allowance } = policy;
    const whyNoModel = await cap.whySpent();
    return {
      ...policy,
      ...(whyNoModel && { onlyModel: BUILTIN, whyNoModel }),
      mayRaiseBudgets: false,
      allowance: {
        whySpent: async () => (await allowance?.whySpent()) ?? cap.whySpent(),
        spend: async (usage) =>
          void (await Promise.all([allowance?.spend(usage), cap.spend(usage)])),
      },
    };
  }

  private async forPerson(
    catalog: ModelCatalog,
    principal: Principal,
    session?: Session,
  ): Promise<Policy> {
    if (isInCharge(principal) || principal.sessionId === null)
      return { catalog, mayRaiseBudgets: principal.role !== 'controller', sponsor: principal };
    const member = session && (await this.classOf(principal, session));
    if (!member) return this.forGuest(catalog, principal);

    const { student, settings } = member;
    const spent = settings.model === BUILTIN ? undefined : await this.whySpent(student.id);
    return {
      catalog,
      mayRaiseBudgets: false,
      sponsor: principal,
      onlyModel: settings.model,
      onlyStrategy: settings.agent === 'tutor' ? 'tutor' : undefined,
      refusal: (await this.whyLocked(student, settings, session)) ?? spent,
      allowance: {
        whySpent: () => this.whySpent(student.id),
        spend: (usage) => this.store.addSpending(student.id, tokensOf(usage), usage.cost ?? 0),
      },
    };
  }

  private async forGuest(catalog: ModelCatalog, sponsor: Principal): Promise<Policy> {
    const grants = grantsOf(sponsor);
    const { whySpent, spend } = guestAllowance(this.sessions.access, catalog, grants);
    const whyNoModel = await whySpent();
    return {
      catalog,
      mayRaiseBudgets: false,
      sponsor,
      onlyModel: whyNoModel && BUILTIN,
      whyNoModel,
      allowance: {
        whySpent: async () => (this.access.isRevoked(sponsor) ? REVOKED : whySpent()),
        spend,
      },
    };
  }

  private async classOf(principal: Principal, { studentId }: Session): Promise<Member | undefined> {
    if (!studentId || isInCharge(principal)) return undefined;
    const member = await this.findMember(studentId);
    if (!member) throw new Forbidden(CLASS_ENDED);
    return member;
  }

  private async findMember(id: string): Promise<Member | undefined> {
    const student = await this.store.findStudent({ id });
    const found = student && (await this.store.find(student.code));
    return found && { student, settings: found.settings };
  }

  private async whyLocked(
    student: Student,
    { agent, attempts }: ClassSettings,
    session: Session,
  ): Promise<string | undefined> {
    if (agent === 'off') return 'The teacher has turned the agent off for this class.';
    if (agent !== 'unlock') return undefined;
    const { puzzle = '' } = session.log.state.setup;
    const copies = (await this.store.listWork(student.code, student.id)).filter(
      (work) => work.puzzle === puzzle,
    );
    const left = attempts - cellOf(puzzle, copies).attempts;
    return left > 0
      ? `The agent unlocks after ${plural(left, 'more failed attempt')}. An attempt is a change of yours, and then a run of the tests.`
      : undefined;
  }

  /** Read before each model call, since classmates spend tokens and the cap may change. */
  private async whySpent(studentId: string): Promise<string | undefined> {
    const member = await this.findMember(studentId);
    if (!member) return CLASS_ENDED;
    const { student } = member;
    const { studentTokens, classTokens } = member.settings;
    if (studentTokens !== null && student.tokens >= studentTokens)
      return `You have used your ${formatCount(studentTokens)} tokens. Your teacher can raise that.`;
    const students = await this.store.listStudents(student.code);
    const total = students.reduce((sum, { tokens }) => sum + tokens, 0);
    return classTokens !== null && total >= classTokens
      ? `The class has used its ${formatCount(classTokens)} tokens. Your teacher can raise that.`
      : undefined;
  }
}
