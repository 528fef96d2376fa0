import type { ReactNode } from 'react';
import { baseName } from '@/lib/files/paths';
import type { Subject } from '@/components/2-state/subject';

/** Says which moment a picture is of, since pdb and a trace can be at different ones. */
export function SubjectCaption({ subject }: { subject: Subject }): ReactNode {
  if (subject.kind === 'trace') {
    const { call, line } = subject.view;
    return (
      <span className="truncate">
        Trace of {call.label}, {line ? `after line ${line}` : 'at the call'}
      </span>
    );
  }
  const { file = '', line } = subject.stop.stack[subject.stop.selected] ?? {};
  return (
    <span className="truncate">
      pdb at {baseName(file)}:{line}
    </span>
  );
}
