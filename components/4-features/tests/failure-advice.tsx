import { PackagePlus, Send } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Evaluation } from '@/lib/contract/test-results';
import { diagnose, explainImport } from '@/lib/running/diagnosis';
import { Button } from '@/components/1-ui/button';
import { useClient, usePage } from '@/components/2-state/context';
import { useFiles } from '@/components/2-state/session-queries';
import { InstallDialog } from './install-dialog';

/** Explains a failure that comes from the environment, such as a missing package. */
export function FailureAdvice({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { value: files } = useFiles();
  const paths = files?.map(({ path }) => path);
  const failedImport = paths && explainImport(evaluation, paths);
  const isTask = usePage(({ state }) => state.setup.benchmark !== undefined);
  const { store } = useClient();
  if (evaluation.isServer)
    return (
      <div className="space-y-2 rounded-md bg-accent/8 px-2.5 py-2">
        <p>This program is a server, so it does not end by itself. A request runs it under pdb.</p>
        <Button icon={Send} onClick={() => store.showPicture({ view: 'request' })}>
          Open the Request pane
        </Button>
      </div>
    );
  const missing = failedImport?.installable;
  const diagnosis = isTask && missing ? undefined : (failedImport?.advice ?? diagnose(evaluation));
  return (
    diagnosis && (
      <div className="space-y-2 rounded-md bg-warn/10 px-2.5 py-1.5">
        <p className="wrap-anywhere">{diagnosis}</p>
        {missing && <InstallButton suggestion={missing} />}
      </div>
    )
  );
}

export function InstallButton({ suggestion }: { suggestion?: string }): ReactNode {
  // A benchmark's task keeps the packages that its check runs with.
  const canInstall = usePage(({ isInCharge, state }) => isInCharge && !state.setup.benchmark);
  const [isOpen, setIsOpen] = useState(false);
  return (
    canInstall && (
      <>
        <Button icon={PackagePlus} onClick={() => setIsOpen(true)}>
          Install packages
        </Button>
        {isOpen && <InstallDialog suggestion={suggestion} onClose={() => setIsOpen(false)} />}
      </>
    )
  );
}
