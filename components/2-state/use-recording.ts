import { createContext, useContext } from 'react';
import type { Answer, Input } from '@/lib/contract/client';
import { useCanAct, useClient, usePage } from './context';
import { IMMUTABLE, queryClient, useLoaded, type Loaded } from './queries';
import { routeQuery } from './session-queries';

type RecordingRoute<Part extends string> = `GET /sessions/:id/recordings/:recording/${Part}`;
type Part = 'calls' | 'charts' | 'frame' | 'suspects' | 'threads' | 'timeline';

/** The recording that frame ids below it belong to. Without one, they mean the newest. */
export const RecordingContext = createContext<{ id: string; revision?: string } | undefined>(
  undefined,
);

/** Reads a part of the recording in context. `refresh` drops the cached answer and loads it anew. */
export function useRecorded<Name extends Part>(
  part: Name,
  input: Omit<Input<RecordingRoute<Name>, 'id'>, 'recording'>,
): Loaded<Answer<RecordingRoute<Name>>> {
  const query = routeQuery(useClient(), `GET /sessions/:id/recordings/:recording/${part}`, {
    ...input,
    recording: useContext(RecordingContext)?.id,
  } as never);
  return {
    ...useLoaded({ ...query, ...IMMUTABLE }),
    refresh: () => void queryClient.resetQueries({ queryKey: query.queryKey, exact: true }),
  };
}

/** Commands run on the newest recording of the files as they are. Says why, if this is not it. */
export function useWhyOutdated(): string | undefined {
  const recording = useContext(RecordingContext);
  return usePage(({ state }) => {
    if (state.revision !== recording?.revision)
      return 'The files have changed. Record again to search the run.';
    return state.recording?.id === recording.id
      ? undefined
      : 'Only the newest recording can be searched.';
  });
}

export function useCanSearchRecording(): boolean {
  const [canAct, outdated] = [useCanAct(), useWhyOutdated()];
  return canAct && !outdated;
}
