import clsx from 'clsx';
import type { ReactNode } from 'react';
import { formatCost } from '@/lib/agent/runs';
import type { AccountView } from '@/lib/contract/accounts';
import { formatBytes, formatCount } from '@/lib/text';

const MB = 1024 * 1024;

interface MeterProps {
  label: string;
  used: number;
  limit: number;
  format?(amount: number): string;
  note?: string;
}

function Meter({ label, used, limit, format = formatCount, note }: MeterProps): ReactNode {
  const share = limit ? Math.min(1, used / limit) : 0;
  return (
    <div className="min-w-0">
      <dt className="truncate text-xs text-muted">{label}</dt>
      <dd className="truncate tabular-nums">
        {note ?? (
          <>
            {format(used)} <span className="text-muted">of {format(limit)}</span>
          </>
        )}
        <div aria-hidden className="mt-1 h-1 overflow-hidden rounded-full bg-hover">
          <div
            style={{ width: `${100 * share}%` }}
            className={clsx('h-full', share < 0.9 ? 'bg-accent' : 'bg-warn')}
          />
        </div>
      </dd>
    </div>
  );
}

/** What an account uses, against what it may. */
export function Usage({
  account: { usage, quota, hasOwnModels },
}: {
  account: AccountView;
}): ReactNode {
  const cost = usage.cost ? `, ${formatCost(usage.cost)}` : '';
  const modelNote = hasOwnModels ? 'Own key' : quota.tokens ? undefined : 'None';
  return (
    <dl className="grid grid-cols-2 gap-x-5 gap-y-3 sm:grid-cols-4">
      <Meter label="Sandboxes" used={usage.sandboxes} limit={quota.sandboxes} />
      <Meter label="Students' sandboxes" used={usage.classSandboxes} limit={quota.classSandboxes} />
      <Meter label="Storage" used={usage.bytes} limit={quota.storageMb * MB} format={formatBytes} />
      <Meter
        label={`Tokens this month${cost}`}
        used={usage.tokens}
        limit={quota.tokens}
        note={modelNote}
      />
    </dl>
  );
}
