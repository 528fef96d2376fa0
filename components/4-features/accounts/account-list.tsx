import { Gauge, Link2, UserX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AccountView, Quota } from '@/lib/contract/accounts';
import type { Client } from '@/lib/contract/client';
import { plural } from '@/lib/text';
import { Button, IconButton } from '@/components/1-ui/button';
import { Check, Select } from '@/components/1-ui/choice';
import { Dialog } from '@/components/1-ui/dialog';
import { Field, Form, type FieldReader } from '@/components/1-ui/form';
import { Usage } from './usage';

interface ListProps {
  accounts: AccountView[];
  /** All of them, of which one may be an heir. */
  others: AccountView[];
  api: Client;
  onInvite(account: AccountView): Promise<void>;
}

export function AccountList({ accounts, others, api, onInvite }: ListProps): ReactNode {
  const [opened, setOpened] = useState<{ kind: 'quota' | 'remove'; account: AccountView }>();
  const dialog = opened && { account: opened.account, api, onClose: () => setOpened(undefined) };
  return (
    <>
      <ul aria-label="Accounts" className="divide-y rounded-xl border bg-surface empty:hidden">
        {accounts.map((account) => {
          const { id, name, email, usage, isBlocked, usesProvider } = account;
          return (
            <li
              key={id}
              className="grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-5 gap-y-3 py-3 pr-2 pl-4 lg:grid-cols-[15rem_minmax(0,1fr)_auto]"
            >
              <div className="min-w-0">
                <p className="truncate font-medium">{name}</p>
                <p className="truncate text-xs text-muted">
                  {email ?? (usesProvider ? id : 'Invited by link')}
                </p>
                {!isBlocked && (
                  <p className="text-xs text-muted">
                    {plural(usage.sessions, 'session')} ·{' '}
                    {plural(usage.classes, 'class', 'classes')}
                  </p>
                )}
              </div>
              <div className="max-lg:order-last max-lg:col-span-2 max-lg:pr-2">
                {isBlocked ? (
                  <p className="text-muted">Removed, and cannot sign in.</p>
                ) : (
                  <Usage account={account} />
                )}
              </div>
              {isBlocked ? (
                <Button task={() => api('DELETE /accounts/:account', { account: id, query: {} })}>
                  Let them sign in again
                </Button>
              ) : (
                <div className="flex w-21 justify-end text-muted">
                  {!usesProvider && (
                    <IconButton
                      icon={Link2}
                      label={`New link for ${name}`}
                      task={() => onInvite(account)}
                    />
                  )}
                  <IconButton
                    icon={Gauge}
                    label={`Set the share of ${name}`}
                    onClick={() => setOpened({ kind: 'quota', account })}
                  />
                  <IconButton
                    icon={UserX}
                    label={`Remove ${name}`}
                    onClick={() => setOpened({ kind: 'remove', account })}
                  />
                </div>
              )}
            </li>
          );
        })}
      </ul>
      {dialog && opened.kind === 'quota' && <QuotaDialog {...dialog} />}
      {dialog && opened.kind === 'remove' && <RemoveDialog {...dialog} others={others} />}
    </>
  );
}

interface DialogProps {
  account: AccountView;
  api: Client;
  onClose(): void;
}

const AMOUNTS = [
  { name: 'sandboxes', label: 'Sandboxes at a time', min: 1 },
  { name: 'classSandboxes', label: 'And for their students', min: 1 },
  { name: 'storageMb', label: 'Storage, in MB', min: 0 },
  { name: 'tokens', label: 'Tokens of your models, a month', min: 0 },
] as const;

function QuotaDialog({ account: { id, name, quota }, api, onClose }: DialogProps): ReactNode {
  const save = (field: FieldReader): Promise<void> => {
    const shown = [
      ...AMOUNTS.map((each) => [each.name, Number(field(each.name))] as const),
      ['mayInstall', field('mayInstall') === 'on'] as const,
    ];
    // What is not changed goes on following the server's defaults.
    const body: Partial<Quota> = Object.fromEntries(
      shown.filter(([key, value]) => value !== quota[key]),
    );
    return api('PATCH /accounts/:account', { account: id, body }).then(onClose);
  };
  return (
    <Dialog
      title={`The share of ${name}`}
      description="Their guests and students count against it too."
      onClose={onClose}
    >
      <Form submit="Save" onSubmit={save}>
        <div className="grid grid-cols-2 items-end gap-3">
          {AMOUNTS.map((each) => (
            <Field
              key={each.name}
              {...each}
              type="number"
              step="any"
              required
              defaultValue={quota[each.name]}
            />
          ))}
        </div>
        <Check
          label="May install packages"
          name="mayInstall"
          defaultChecked={quota.mayInstall}
          hint="An install runs their code with this server's network, and your package index's credentials."
        />
      </Form>
    </Dialog>
  );
}

function RemoveDialog({
  account,
  others,
  api,
  onClose,
}: DialogProps & { others: AccountView[] }): ReactNode {
  const heirs = others.filter(({ id, isBlocked }) => id !== account.id && !isBlocked);
  const remove = (heir: string): Promise<void> =>
    api('DELETE /accounts/:account', { account: account.id, query: { heir } }).then(onClose);
  return (
    <Dialog
      title={`Remove ${account.name}?`}
      description="Their sign-ins, tokens and runs end at once. Sessions that are handed over get new links, and those who have joined them stay."
      onClose={onClose}
    >
      <Form submit="Remove" look="danger" onSubmit={(field) => remove(field('heir'))}>
        <Select
          label="Their sessions, classes and puzzles"
          name="heir"
          options={[
            ['host', 'Go to you'],
            ...heirs.map(
              ({ id, name, email }) => [id, `Go to ${name}${email ? ` (${email})` : ''}`] as const,
            ),
            ['nobody', 'Are deleted for good'],
          ]}
        />
      </Form>
    </Dialog>
  );
}
