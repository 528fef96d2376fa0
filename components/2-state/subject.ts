import { useMemo } from 'react';
import type { Stop } from '@/lib/contract/debugger';
import type { Question } from '@/lib/contract/routes/looks';
import type { FrameView } from '@/lib/contract/trace-views';
import { useClient, usePage } from './context';
import type { PageClient } from './page-client';
import { IMMUTABLE } from './queries';
import { routeQuery, useRoute } from './session-queries';
import type { PageState } from './store/state';

/** The moment of the program that pictures and hovers are of. */
export type Subject =
  | { kind: 'stop'; stop: Stop; isLive: boolean; step: number }
  | { kind: 'trace'; view: FrameView; recording: string };

/** pdb's stop, or the step that the trace pane shows. If there are both, whichever moved last. */
export function subjectOf(page: PageState): Subject | undefined {
  const { debugger: now, step, recording: newest } = (page.past ?? page).state;
  const recording = page.trace.recording ?? newest?.id;
  const view = page.sidePane === 'trace' ? page.tracedFrame : undefined;
  if (view && recording && (page.movedLast === 'trace' || now.state !== 'paused'))
    return { kind: 'trace', view, recording };
  return now.state === 'paused'
    ? { kind: 'stop', stop: now.stop, isLive: !page.past, step }
    : undefined;
}

export function useSubject(): Subject | undefined {
  const page = usePage((each) => each.state);
  const view = usePage((each) =>
    subjectOf(each)?.kind === 'trace' ? each.tracedFrame : undefined,
  );
  const recording = usePage(({ trace, state }) => trace.recording ?? state.recording?.id);
  const isLive = usePage(({ past }) => !past);
  return useMemo(() => {
    if (view && recording) return { kind: 'trace', view, recording };
    const { debugger: now, step } = page;
    return now.state === 'paused' ? { kind: 'stop', stop: now.stop, isLive, step } : undefined;
  }, [page, view, recording, isLive]);
}

/** The query that asks the paused program, or a second run, about an expression. */
export function lookQuery(client: PageClient, subject: Subject, question: Question) {
  if (subject.kind === 'stop') {
    const { queryKey, queryFn } = routeQuery(client, 'GET /sessions/:id/look', { query: question });
    return { queryKey: [...queryKey, subject.step], queryFn };
  }
  const { recording, view } = subject;
  const query = { ...question, frame: view.call.frame, step: view.step };
  return {
    ...routeQuery(client, 'GET /sessions/:id/recordings/:recording/look', { recording, query }),
    ...IMMUTABLE,
  };
}

/** Whether `lookQuery` can be answered: not at a past stop, and not in a replay. */
export function useCanLook(subject?: Subject): boolean {
  const { liveState } = useClient().capabilities;
  return liveState && subject !== undefined && (subject.kind === 'trace' || subject.isLive);
}

export function useRecordedObjects(recording: string, view: FrameView, enabled = true) {
  const query = { frame: view.call.frame, step: view.step };
  const options = { ...IMMUTABLE, enabled };
  return useRoute('GET /sessions/:id/recordings/:recording/objects', { recording, query }, options);
}
