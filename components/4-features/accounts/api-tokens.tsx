import { KeyRound } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ApiToken } from '@/lib/contract/accounts';
import type { Client } from '@/lib/contract/client';
import { MAX_NAME_CHARS } from '@/lib/contract/constants';
import { Button } from '@/components/1-ui/button';
import { Field, Form } from '@/components/1-ui/form';
import { Card, Code } from '@/components/1-ui/section';
import { Time } from '@/components/1-ui/time';
import { SecretDialog } from '@/components/3-widgets/secret-dialog';

export function ApiTokens({ tokens, api }: { tokens: ApiToken[]; api: Client }): ReactNode {
  const [made, setMade] = useState<string>();
  const make = async (label: string): Promise<void> =>
    setMade((await api('POST /account/tokens', { body: { label } })).token);
  return (
    <Card title="API tokens">
      <p className="text-muted">
        A script, the command line or an MCP client can do with one all that you can.
      </p>
      <ul className="divide-y rounded-lg border empty:hidden">
        {tokens.map(({ id, label, createdAt }) => (
          <li key={id} className="flex items-center gap-3 py-1.5 pr-1.5 pl-3">
            <KeyRound size={15} aria-hidden className="shrink-0 text-muted" />
            <span className="mr-auto truncate font-medium">{label}</span>
            <Time at={createdAt} className="shrink-0 text-muted max-sm:hidden" />
            <Button
              aria-label={`Revoke ${label}`}
              task={() => api('DELETE /account/tokens/:token', { token: id })}
            >
              Revoke
            </Button>
          </li>
        ))}
      </ul>
      <Form
        key={tokens.length}
        submit="Make a token"
        look="plain"
        onSubmit={(field) => make(field('label'))}
        className="flex-row! flex-wrap"
      >
        <Field
          label="What it is for"
          name="label"
          required
          maxLength={MAX_NAME_CHARS}
          placeholder="My laptop"
          className="min-w-48 flex-1 sm:max-w-80"
        />
      </Form>
      {made && (
        <SecretDialog
          title="Your new token"
          description={
            <>
              It is shown this once. Set it as <Code>SIDESTEP_TOKEN</Code>, and run{' '}
              <Code>sidestep open . --server {location.origin}</Code>.
            </>
          }
          what="token"
          text={made}
          onClose={() => setMade(undefined)}
        />
      )}
    </Card>
  );
}
