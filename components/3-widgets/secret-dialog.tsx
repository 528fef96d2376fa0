import type { ReactNode } from 'react';
import { CopyButton } from '@/components/1-ui/copy-button';
import { Dialog } from '@/components/1-ui/dialog';
import { INPUT } from '@/components/1-ui/form';

export interface Secret {
  title: string;
  description: ReactNode;
  /** Such as "link". */
  what: string;
  text: string;
}

/** Shows a link or a token that the server keeps only as a hash. */
export function SecretDialog({ what, text, ...dialog }: Secret & { onClose(): void }): ReactNode {
  return (
    <Dialog {...dialog}>
      <div className="flex gap-2">
        <input
          readOnly
          aria-label={`The ${what}`}
          value={text}
          onFocus={({ target }) => target.select()}
          className={`${INPUT} font-mono text-xs`}
        />
        <CopyButton text={text} what={what} />
      </div>
    </Dialog>
  );
}
