import clsx from 'clsx';
import { CircleAlert, CircleCheck, CircleDashed, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SessionState } from '@/lib/contract/session-state';
import { isEvaluationCurrent, statusOf } from '@/lib/history/session-state';
import { countsAsSolved, DOUBTFUL_PASSES } from '@/lib/history/solved';
import { describeEvaluation, needsInput } from '@/lib/running/test-results';
import { Spinner } from '@/components/1-ui/button';
import { useClient, useIsBusy, usePage } from '@/components/2-state/context';

const LOOKS = {
  undecided: [CircleDashed, 'bg-hover text-muted'],
  doubtful: [CircleAlert, 'bg-warn/10 text-warn'],
  passing: [CircleCheck, 'bg-good/10 text-good'],
  failing: [CircleX, 'bg-bad/8 text-bad'],
} as const;

function summarize(state: SessionState): [keyof typeof LOOKS, string] {
  const { evaluation, setup } = state;
  const status = statusOf(state);
  const isCurrent = isEvaluationCurrent(state);
  if (setup.benchmark && status === 'solved') return ['passing', 'Solved'];
  if (setup.benchmark && status === 'rejected' && !isCurrent)
    return ['doubtful', 'Failed the check'];
  if (!evaluation) return ['undecided', 'Not run yet'];
  const result = describeEvaluation(evaluation);
  if (!isCurrent) return ['undecided', `${result} · out of date`];
  if (setup.benchmark && status === 'unchecked') return ['undecided', `${result} · not checked`];
  if (needsInput(evaluation) || evaluation.isServer || status === 'unchecked')
    return ['undecided', result];
  const doubt = !countsAsSolved(status) && DOUBTFUL_PASSES[status];
  if (doubt) return ['doubtful', `${result} · ${doubt.toLowerCase()}`];
  return [evaluation.solved ? 'passing' : 'failing', result];
}

export function TestStatus(): ReactNode {
  const { store } = useClient();
  const [outcome, result] = summarize(usePage(({ state }) => state));
  const isEvaluating = useIsBusy('eval');
  const isTask = usePage(({ state }) => state.setup.benchmark !== undefined);
  const isChecking = useIsBusy('check') && isTask;
  const wait = isEvaluating ? 'Running…' : isChecking && 'Checking…';
  const [Icon, look] = LOOKS[wait ? 'undecided' : outcome];
  return (
    <button
      type="button"
      onClick={() => store.revealPane('tests')}
      className={clsx(
        'flex h-7 shrink-0 items-center gap-1.5 rounded-full px-2.5 font-medium',
        look,
      )}
    >
      {wait ? <Spinner /> : <Icon size={15} aria-hidden />}
      <span role="status">{wait || result}</span>
    </button>
  );
}
