import type { AuditEntry } from '@/lib/contract/accounts';
import type { Principal } from '@/server/1-core/principal';
import type { AccountStore } from '@/server/2-store/accounts';

const PAGE = 100;

type Someone = { name: string; id?: string; email?: string | null };

/** With what tells two of one name apart. */
export function describePerson({ name, email, id }: Someone): string {
  return (email ?? id) ? `${name} (${email ?? id})` : name;
}

/** The log of changes of access. It is in words, so that it outlives what it names. */
export class Audit {
  constructor(private readonly store: AccountStore) {}

  async record(who: Principal | Someone, text: string): Promise<void> {
    const by = 'actor' in who ? await this.describe(who) : describePerson(who);
    await this.store.addAuditEntry({ at: new Date().toISOString(), by, text });
  }

  async page(before?: number): Promise<{ entries: AuditEntry[]; more: boolean }> {
    const entries = await this.store.listAuditEntries(PAGE + 1, before);
    return { entries: entries.slice(0, PAGE), more: entries.length > PAGE };
  }

  private async describe({ role, accountId, actor }: Principal): Promise<string> {
    if (role === 'host') return 'The host';
    const account = accountId && (await this.store.find({ id: accountId }));
    return account ? describePerson(account) : `${actor.name}, by a link`;
  }
}
