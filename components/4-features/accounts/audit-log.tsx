import { useState, type ReactNode } from 'react';
import { Button } from '@/components/1-ui/button';
import { Pending } from '@/components/1-ui/notice';
import { Time } from '@/components/1-ui/time';
import { apiAs } from '@/components/2-state/access/request';
import { useLoaded } from '@/components/2-state/queries';

/** It loads again when `version` changes. */
export function AuditLog({ token, version }: { token: string; version: number }): ReactNode {
  const [starts, setStarts] = useState<number[]>([]);
  const before = starts.at(-1);
  const { value, problem } = useLoaded({
    queryKey: ['audit', token, before, version],
    queryFn: () => apiAs(token)('GET /audit', { query: { before } }),
  });
  const last = value?.entries.at(-1)?.id;
  return (
    <section aria-labelledby="audit" className="space-y-3">
      <h2 id="audit" className="text-base font-semibold">
        Changes of access
      </h2>
      {!value && <Pending problem={problem} />}
      {value?.entries.length === 0 && <p className="text-muted">None yet.</p>}
      <ol className="divide-y rounded-xl border bg-surface empty:hidden">
        {value?.entries.map(({ id, at, by, text }) => (
          <li
            key={id}
            className="grid gap-x-4 px-4 py-2 wrap-anywhere md:grid-cols-[8rem_16rem_1fr]"
          >
            <Time at={at} className="text-muted" />
            <span className="font-medium">{by}</span>
            <span>{text}</span>
          </li>
        ))}
      </ol>
      <div className="flex justify-end gap-2">
        {before && <Button onClick={() => setStarts(starts.slice(0, -1))}>Newer</Button>}
        {value?.more && last && <Button onClick={() => setStarts([...starts, last])}>Older</Button>}
      </div>
    </section>
  );
}
