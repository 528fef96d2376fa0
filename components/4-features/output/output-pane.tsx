import { useState, type ReactNode } from 'react';
import { plural } from '@/lib/text';
import { Empty } from '@/components/1-ui/notice';
import { useEventsOf } from '@/components/2-state/context';
import { ActorName } from '@/components/3-widgets/actor-name';
import { RunOutputView } from '@/components/3-widgets/events/run-output';
import { LinkButton } from '@/components/3-widgets/links';

const AT_A_TIME = 6;

/** What runs have shown and written, the newest first, so that a fix can be compared with the bug. */
export function OutputPane(): ReactNode {
  const outputs = useEventsOf('output');
  const [count, setCount] = useState(AT_A_TIME);
  if (!outputs.length) return <Empty>Figures, and files that the program writes, show here.</Empty>;
  return (
    <div
      key={outputs.length}
      tabIndex={0}
      className="min-h-0 flex-1 space-y-3 overflow-y-auto px-3 py-2 [container-type:size]"
    >
      {outputs
        .slice(-count)
        .reverse()
        .map((output) => (
          <section key={output.step} aria-label={`Output of step ${output.step}`}>
            <p className="mb-1 flex gap-1.5 text-xs text-muted">
              Step {output.step} · {output.source === 'pdb' ? 'under pdb' : 'a test run'} ·
              <ActorName actor={output.actor} />
            </p>
            <RunOutputView
              output={output}
              height="h-[max(8rem,calc(100cqh-1.5rem-var(--heading,0rem)))]"
            />
          </section>
        ))}
      {outputs.length > count && (
        <LinkButton onClick={() => setCount(count + AT_A_TIME)}>
          {plural(outputs.length - count, 'earlier output')}
        </LinkButton>
      )}
    </div>
  );
}
