import { Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { pathOf } from '@/lib/contract/client';
import { Button, Spinner } from '@/components/1-ui/button';
import { Popover } from '@/components/1-ui/popover';
import { toastOnError } from '@/components/1-ui/toast-on-error';
import { download } from '@/components/2-state/access/request';
import { useClient, usePage } from '@/components/2-state/context';

const FORMATS = [
  ['html', 'Replay', 'One HTML file that plays the session, with no server.'],
  ['ipynb', 'Notebook', 'The same notebook, changed only in the cells that were edited.'],
  ['patch', 'Patch', 'From the first files to the newest, for git apply.'],
  ['sidestep', 'Whole session', 'Files, history and recordings, to import on another server.'],
  ['atif', 'ATIF trajectory', 'Each prompt, reply, call and result, for Harbor and other tools.'],
  ['debug-gym', 'debug-gym trajectory', 'Each action and its observation.'],
] as const;

export function ExportMenu(): ReactNode {
  const { id, membership } = useClient();
  const [busy, setBusy] = useState<string>();
  const runsNotebook = usePage(({ state }) => /\.ipynb\b/.test(state.setup.run));
  const save = (format: string): void => {
    setBusy(format);
    const path = pathOf('GET /sessions/:id/export', { id, query: { format } });
    toastOnError(download(membership.token, path).finally(() => setBusy(undefined)));
  };
  return (
    <Popover
      label="Export"
      trigger={
        <Button look="quiet" icon={Download}>
          Export
        </Button>
      }
    >
      <ul className="-m-2">
        {FORMATS.filter(([format]) => format !== 'ipynb' || runsNotebook).map(
          ([format, name, hint]) => (
            <li key={format}>
              <button
                type="button"
                onClick={() => save(format)}
                className="w-full rounded-lg px-2.5 py-2 text-left hover:bg-hover"
              >
                <span className="flex items-center gap-2 font-medium">
                  {name} {busy === format && <Spinner />}
                </span>
                <span className="text-xs text-muted">{hint}</span>
              </button>
            </li>
          ),
        )}
      </ul>
    </Popover>
  );
}
