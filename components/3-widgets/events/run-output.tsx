import { useState, type ReactNode } from 'react';
import type { RunOutput } from '@/lib/contract/outputs';
import { imageTypeOf } from '@/lib/files/images';
import { formatBytes, keepEnds, shorten } from '@/lib/text';
import { Chevron } from '@/components/1-ui/button';
import { Pending } from '@/components/1-ui/notice';
import { UntrustedPage } from '@/components/1-ui/untrusted';
import { IMMUTABLE } from '@/components/2-state/queries';
import { useRoute } from '@/components/2-state/session-queries';
import { DownloadButton, FigureView, isPage, StoredImage } from '../file-view';

const MAX_SHOWN_CHARS = 50_000;

/** What one run showed and wrote. `height` is a class that bounds a picture. */
export function RunOutputView({
  output,
  height = 'h-56',
}: {
  output: RunOutput;
  height?: string;
}): ReactNode {
  const { revision, figures, files, leftOut } = output;
  return (
    <div className="space-y-2">
      {figures.length > 0 && (
        <div className="flex flex-wrap gap-2">
          {figures.map((figure) => (
            <FigureView key={figure.path} figure={figure} className={height} />
          ))}
        </div>
      )}
      {files.length > 0 && (
        <ul
          aria-label="Files that it wrote"
          className="divide-y overflow-hidden rounded-lg border bg-surface"
        >
          {files.map((file) => (
            <WrittenFile
              key={file.path}
              {...file}
              revision={revision}
              height={height}
              startsOpen={files.length + figures.length === 1 && !!imageTypeOf(file.path)}
            />
          ))}
        </ul>
      )}
      {leftOut.length > 0 && (
        <p className="text-xs wrap-anywhere text-muted">
          Too large or too many to keep: {shorten(leftOut.join(', '), 300)}
        </p>
      )}
    </div>
  );
}

interface WrittenFileProps {
  revision: string;
  path: string;
  size: number;
  height: string;
  startsOpen: boolean;
}

function WrittenFile({ revision, path, size, height, startsOpen }: WrittenFileProps): ReactNode {
  const [isOpen, setIsOpen] = useState(startsOpen);
  return (
    <li>
      <div className="flex items-center pr-0.5">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={() => setIsOpen(!isOpen)}
          className="flex h-7 min-w-0 flex-1 items-center gap-1 pl-1.5 text-left text-xs"
        >
          <Chevron isOpen={isOpen} />
          <span className="truncate font-mono">{path}</span>
          <span className="ml-auto shrink-0 px-1 text-muted">{formatBytes(size)}</span>
        </button>
        <DownloadButton revision={revision} path={path} />
      </div>
      {isOpen &&
        (imageTypeOf(path) ? (
          <div
            className={`box-content flex items-start border-t p-2 [--heading:2.75rem] ${height}`}
          >
            <StoredImage revision={revision} path={path} />
          </div>
        ) : (
          <WrittenText revision={revision} path={path} />
        ))}
    </li>
  );
}

function WrittenText({ revision, path }: { revision: string; path: string }): ReactNode {
  const input = { revision, query: { path } };
  const { value, problem } = useRoute(
    'GET /sessions/:id/revisions/:revision/file',
    input,
    IMMUTABLE,
  );
  if (!value) return <Pending problem={problem} />;
  if (value.text === null)
    return (
      <p className="border-t px-2.5 py-1.5 text-muted">
        It is binary, or too large to show. Download it.
      </p>
    );
  return isPage(path) ? (
    <div className="flex h-64 border-t">
      <UntrustedPage html={value.text} title={path} />
    </div>
  ) : (
    <pre
      tabIndex={0}
      className="max-h-64 overflow-auto border-t px-2.5 py-1.5 font-mono text-xs leading-4.5"
    >
      {keepEnds(value.text, MAX_SHOWN_CHARS) || '(empty)'}
    </pre>
  );
}
