import { useEffect, useState, type ReactNode } from 'react';
import { imageTypeOf } from '@/lib/files/images';
import { formatBytes } from '@/lib/text';
import { Empty, Waiting } from '@/components/1-ui/notice';
import { Segments } from '@/components/1-ui/segments';
import { UntrustedPage } from '@/components/1-ui/untrusted';
import { useClient, usePage } from '@/components/2-state/context';
import type { PageClient } from '@/components/2-state/page-client';
import { useLoaded } from '@/components/2-state/queries';
import { fetchFile } from '@/components/2-state/session-queries';
import { DownloadButton, isPage, StoredImage } from '@/components/3-widgets/file-view';
import { CodeEditor } from './code-editor';
import { ReadOnlyFile } from './read-only-file';

function Strip({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="flex min-h-7 shrink-0 items-center gap-2 border-b bg-sunken pr-1 pl-3 text-xs text-muted">
      {children}
    </div>
  );
}

/** One of the session's files: as code, as a picture, or as either. */
export function SessionFile({ path }: { path: string }): ReactNode {
  const client = useClient();
  const revision = usePage(({ state }) => state.revision);
  const isPast = usePage(({ past }) => past !== undefined);
  const isImage = imageTypeOf(path) !== undefined;
  const [isRendered, setIsRendered] = useState(isImage);
  const { value, problem } = useLoaded({
    queryKey: [client.id, 'open-file', revision, path, isPast],
    queryFn: async () => {
      const file = await fetchFile(client, revision, path);
      const isEditable =
        file.text !== null && !isPast && !file.isLocked && (!isImage || /\.svg$/i.test(path));
      return { ...file, draft: isEditable ? await client.drafts.open(path) : undefined };
    },
  });
  const showsCode = typeof value?.text === 'string' && !isRendered;
  // With no editor to report its scroll position, the file still needs a tab.
  useEffect(
    () => void (value && !showsCode && client.store.setViewport({ path, line: 1 })),
    [client, path, value, showsCode],
  );
  if (problem) return <Empty>{problem}</Empty>;
  if (!value) return <Waiting>Opening {path}…</Waiting>;
  const { text, size, isLocked, draft } = value;
  const hasBothForms = text !== null && (isPage(path) || /\.svg$/i.test(path));
  return (
    <>
      {(isLocked || hasBothForms || !showsCode) && (
        <Strip>
          <span className="mr-auto">
            {isLocked ? 'This file is read-only.' : formatBytes(size)}
          </span>
          {hasBothForms && (
            <Segments
              label="Show as"
              options={[
                [false, 'Source'],
                [true, 'Preview'],
              ]}
              value={isRendered}
              onChange={setIsRendered}
            />
          )}
          <DownloadButton revision={revision} path={path} />
        </Strip>
      )}
      {isRendered && isImage ? (
        <div className="flex min-h-0 flex-1 items-center justify-center bg-sunken p-3">
          <StoredImage revision={revision} path={path} />
        </div>
      ) : text === null ? (
        <Empty>
          This file is binary, or too large to show. The program and the shell can read it.
        </Empty>
      ) : isRendered ? (
        <UntrustedPage html={text} title={path} />
      ) : draft ? (
        <CodeEditor path={path} draft={draft} />
      ) : (
        <ReadOnlyFile path={path} text={text} />
      )}
    </>
  );
}

/** A recording has its packages' source, which spares starting a sandbox. */
async function readOutside({ api, capabilities }: PageClient, path: string, recording?: string) {
  const query = { path };
  const recorded =
    recording &&
    (await api('GET /sessions/:id/recordings/:recording/file', { recording, query }).catch(
      () => {},
    ));
  if (recorded) return recorded;
  if (capabilities.liveState && path.endsWith('.py'))
    return api('GET /sessions/:id/library', { query });
  throw new Error(`${path} is not among this session's files.`);
}

/** A file of a library. It can be read, and can have breakpoints. */
export function OutsideFile({ path }: { path: string }): ReactNode {
  const client = useClient();
  const recording = usePage(({ trace, state }) => trace.recording ?? state.recording?.id);
  const { value: file, problem } = useLoaded({
    queryKey: [client.id, 'outside-file', path, recording],
    queryFn: () => readOutside(client, path, recording),
  });
  // Its breakpoints and its stops go by the path that the server gives.
  useEffect(() => {
    if (file && file.path !== path)
      client.store.showPlace({ ...client.store.getState().place, path: file.path });
  }, [client, file, path]);
  if (problem) return <Empty>{problem}</Empty>;
  if (file?.path !== path) return <Waiting>Opening {path}…</Waiting>;
  return (
    <>
      <Strip>
        <span title={path} className="truncate">
          Read-only, and not part of the project:{' '}
          {path.replace(/^.*(-packages|\/lib\/python[\d.]*)\//, '')}
        </span>
      </Strip>
      <ReadOnlyFile path={path} text={file.text ?? ''} />
    </>
  );
}
