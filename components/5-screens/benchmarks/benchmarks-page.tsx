'use client';

import { useRouter, useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { PlainPage } from '@/components/1-ui/plain-page';
import { apiAs } from '@/components/2-state/access/request';
import { useLoaded } from '@/components/2-state/queries';
import { useServerWork } from '@/components/2-state/use-server-work';
import { SignedInOnly } from '@/components/3-widgets/signed-in-only';
import { WorkProgress } from '@/components/3-widgets/work-progress';
import { DatasetChooser } from '@/components/4-features/benchmarks/dataset-chooser';
import { TaskBrowser } from './task-browser';

export function BenchmarksPage(): ReactNode {
  return <SignedInOnly>{(token) => <Benchmarks token={token} />}</SignedInOnly>;
}

function Benchmarks({ token }: { token: string }): ReactNode {
  const api = apiAs(token);
  const router = useRouter();
  const dataset = useSearchParams().get('dataset') ?? '';
  const { work, follow } = useServerWork(api);
  // The first request for a data set downloads it, so the list's own are quick.
  const { value, problem, refresh } = useLoaded({
    queryKey: ['dataset', token, dataset],
    queryFn: () =>
      follow(`Reading ${dataset}…`, ({ query }) =>
        api('GET /benchmarks/instances', { query: { ...query, dataset, limit: 1 } }),
      ),
    enabled: dataset !== '',
    placeholderData: undefined,
  });
  const choose = (name: string): void =>
    name === dataset
      ? refresh()
      : router.push(`?${new URLSearchParams({ dataset: name })}`, { scroll: false });

  if (value) return <TaskBrowser key={dataset} token={token} dataset={dataset} />;
  return (
    <PlainPage
      title="Open a benchmark task"
      lead="A real issue in a real repository. The benchmark's own tests judge the fix."
    >
      <DatasetChooser token={token} chosen={dataset} problem={problem} onChoose={choose}>
        {dataset && <WorkProgress work={work} />}
      </DatasetChooser>
    </PlainPage>
  );
}
