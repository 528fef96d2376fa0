import { useMemo, useState, type ReactNode } from 'react';
import type { Stop } from '@/lib/contract/debugger';
import type { SessionEvent } from '@/lib/contract/events';
import type { ObjectGraph, ObjectNode } from '@/lib/contract/objects';
import type { Look } from '@/lib/contract/routes/looks';
import { Spinner } from '@/components/1-ui/button';
import { Empty, Pending } from '@/components/1-ui/notice';
import { Caution } from '@/components/1-ui/section';
import { useClient, usePage } from '@/components/2-state/context';
import { useLoaded, type Loaded } from '@/components/2-state/queries';
import {
  lookQuery,
  useCanLook,
  useRecordedObjects,
  useSubject,
  type Subject,
} from '@/components/2-state/subject';
import { LinkButton } from '@/components/3-widgets/links';
import { Diagram } from './diagram';
import { SubjectCaption } from './subject-caption';

type Shown = Pick<Loaded<Look>, 'value' | 'problem' | 'loading'>;

/** Frames and objects, at pdb's stop or at the trace pane's step. */
export function ObjectsPane(): ReactNode {
  const now = useSubject();
  const isRunning = usePage(({ state }) => state.debugger.state !== 'exited');
  // While a step is under way, the last picture stays.
  const [last, setLast] = useState(now);
  if (now && now !== last) setLast(now);
  const subject = now ?? (isRunning && last?.kind === 'stop' ? last : undefined);
  const [root, setRoot] = useState<string>();
  const canLook = useCanLook(now);
  if (!subject)
    return (
      <Empty>
        Frames and objects are drawn here while the program is paused, and at each step of a trace.
      </Empty>
    );
  if (root && canLook) return <FromExpression subject={subject} root={root} onRoot={setRoot} />;
  return subject.kind === 'stop' ? (
    <AtStop subject={subject} onRoot={setRoot} />
  ) : (
    <InTrace subject={subject} onRoot={setRoot} />
  );
}

interface PartProps<Kind = Subject['kind']> {
  subject: Extract<Subject, { kind: Kind }>;
  onRoot(expression?: string): void;
}

/** The objects of the stop before, unless the program has been started again since. */
function objectsBefore(events: SessionEvent[], stop: Stop): ObjectGraph | undefined {
  const stops = events.filter((event) => event.type === 'debugger').map((event) => event.debugger);
  const own = stops.findLastIndex(({ state }) => state === 'paused');
  const before = stops
    .slice(0, own)
    .findLast(({ state }) => state === 'paused' || state === 'exited');
  return before?.state === 'paused' && stop.reason !== 'entry' && stop.reason !== 'replay'
    ? before.stop.objects
    : undefined;
}

function AtStop(props: PartProps<'stop'>): ReactNode {
  const { store } = useClient();
  const { stop } = props.subject;
  const value = useMemo(() => {
    const page = store.getState();
    const refusal = 'The objects of this stop were not kept.';
    return {
      objects: stop.objects,
      before: objectsBefore((page.past ?? page).events, stop),
      refusal,
    };
  }, [store, stop]);
  return <Picture {...props} shown={{ value, loading: false }} />;
}

function InTrace(props: PartProps<'trace'>): ReactNode {
  const { recording, view } = props.subject;
  return <Picture {...props} shown={useRecordedObjects(recording, view)} />;
}

function FromExpression({ root, ...props }: PartProps & { root: string }): ReactNode {
  const question = { kind: 'objects', expression: root, row: 0, column: 0 } as const;
  const shown = useLoaded(lookQuery(useClient(), props.subject, question));
  const back = <LinkButton onClick={() => props.onRoot()}>Back to all frames</LinkButton>;
  return <Picture key={root} {...props} shown={shown} back={back} />;
}

function Picture({
  subject,
  shown,
  onRoot,
  back,
}: PartProps & { shown: Shown; back?: ReactNode }): ReactNode {
  const { store } = useClient();
  const canLook = useCanLook(subject);
  const { value: look, problem, loading } = shown;
  if (!look)
    return <Pending problem={problem} text="Running the program again, to see its objects…" />;
  if (!look.objects)
    return (
      <Empty>
        {look.refusal} {back}
      </Empty>
    );
  const open = ({ form, expression }: ObjectNode): void =>
    form === 'table' ? store.showPicture({ view: 'table', expression }) : onRoot(expression);
  const caption = (
    <>
      <SubjectCaption subject={subject} /> {back} {loading && <Spinner />}
    </>
  );
  return (
    <>
      {look.warning && (
        <div className="pb-2">
          <Caution>{look.warning}</Caution>
        </div>
      )}
      <Diagram
        graph={look.objects}
        before={look.before}
        caption={caption}
        onOpen={canLook ? open : undefined}
      />
    </>
  );
}
