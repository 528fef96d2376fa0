import { Fragment, useContext, type ComponentProps, type ReactNode } from 'react';
import type { FramePlace } from '@/lib/contract/presence';
import { findReferences } from '@/lib/references';
import { useClient, usePage } from '@/components/2-state/context';
import type { Place } from '@/components/2-state/store/state';
import { RecordingContext } from '@/components/2-state/use-recording';

export const LINK =
  'rounded-sm text-left text-accent underline decoration-accent/35 underline-offset-2 hover:decoration-accent';

export function LinkButton(props: ComponentProps<'button'>): ReactNode {
  return <button type="button" {...props} className={LINK} />;
}

export function PlaceLink({ children, ...place }: Place & { children?: ReactNode }): ReactNode {
  const client = useClient();
  return (
    <LinkButton onClick={() => client.store.showPlace(place)}>
      {children ?? `${place.path}${place.line ? `:${place.line}` : ''}`}
    </LinkButton>
  );
}

export function FrameLink({ children, ...at }: FramePlace & { children?: ReactNode }): ReactNode {
  const client = useClient();
  const own = useContext(RecordingContext)?.id;
  const recording = usePage(({ state }) => own ?? state.recording?.id);
  if (!recording) return children ?? at.frame;
  return (
    <LinkButton title={at.frame} onClick={() => client.store.showFrame(at, recording)}>
      {children ?? at.frame}
    </LinkButton>
  );
}

/** Text in which each `file:line` and each frame id is a link. */
export function LinkedText({ text, revision }: { text: string; revision?: string }): ReactNode {
  const references = findReferences(text);
  return (
    <>
      {references.map((reference, at) => (
        <Fragment key={at}>
          {text.slice(references[at - 1]?.end ?? 0, reference.start)}
          {'frame' in reference ? (
            <FrameLink frame={reference.frame} />
          ) : (
            <PlaceLink path={reference.path} line={reference.line} revision={revision}>
              {text.slice(reference.start, reference.end)}
            </PlaceLink>
          )}
        </Fragment>
      ))}
      {text.slice(references.at(-1)?.end ?? 0)}
    </>
  );
}

export function Output({ text, revision }: { text: string; revision?: string }): ReactNode {
  return (
    <pre className="px-2.5 py-1.5 font-mono text-xs leading-4.5 wrap-anywhere whitespace-pre-wrap">
      <LinkedText text={text} revision={revision} />
    </pre>
  );
}
