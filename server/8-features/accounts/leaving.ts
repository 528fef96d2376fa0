import { SYSTEM } from '@/lib/actors';
import type { Account, Owner } from '@/server/2-store/accounts';
import type { Store } from '@/server/2-store/store';
import type { Sessions } from '@/server/7-session/sessions';
import type { Access } from '../access/access';
import type { Classes } from '../classroom/classes';
import type { PuzzleLibrary } from '../puzzles/library';
import type { Funds } from './funds';

export interface LeavingParts {
  store: Store;
  sessions: Sessions;
  access: Access;
  classes: Classes;
  library: PuzzleLibrary;
  funds: Funds;
}

/**
 * Ends an account's access, and then gives what it owns to `heir`, or with none deletes it. The account
 * stays, blocked, until all that is done, so a removal that a crash cut short can be made again.
 */
export async function removeAccount(
  parts: LeavingParts,
  { id }: Account,
  heir: Owner | undefined,
  staysBlocked: boolean,
): Promise<void> {
  const { store, access } = parts;
  await access.endAccount(id);
  await store.cluster.announce({ type: 'allowances-changed' });
  await store.cluster.announce({ type: 'account-left', accountId: id });

  if (heir === undefined) await deleteHoldings(parts, id);
  for (const session of (await store.accounts.holdingsOf(id)).sessions)
    await access.renewAllLinks(session);
  await store.accounts.handOver(id, heir ?? null);
  await store.cluster.announce({ type: 'owners-changed' });
  if (!staysBlocked) await store.accounts.remove(id);
}

/** Each server's part in a removal. */
export function followLeavers({ store: { cluster }, sessions, funds }: LeavingParts): void {
  cluster.on('account-left', async ({ accountId }) => {
    funds.forget(accountId);
    // A guest's or a student's run may be spending the leaver's key.
    for (const { owner, agent } of sessions.inMemory)
      if (owner === accountId)
        await agent.stop({ actor: SYSTEM, reason: "This session's owner has left." });
  });
  cluster.on('owners-changed', async () => {
    for (const session of sessions.inMemory)
      session.owner = (await session.store.origin()).owner ?? null;
  });
}

async function deleteHoldings(
  { store, sessions, classes, library }: LeavingParts,
  id: string,
): Promise<void> {
  for (const code of (await store.accounts.holdingsOf(id)).classes) {
    // A class is its other teachers' too.
    const teacher = (await store.classes.listStaff(code)).find(({ role }) => role === 'teacher');
    if (teacher) await store.accounts.handOverClass(code, teacher.accountId);
    else await classes.remove(code);
  }
  const held = await store.accounts.holdingsOf(id);
  for (const session of held.sessions) await sessions.deleteById(session);
  const inUse = new Set((await store.classes.list()).flatMap(({ settings }) => settings.puzzles));
  for (const puzzle of held.puzzles) await library.erase(puzzle, inUse.has(puzzle));
}
