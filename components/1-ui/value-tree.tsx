import clsx from 'clsx';
import { Ellipsis } from 'lucide-react';
import { useState, type ReactNode, type SyntheticEvent } from 'react';
import type { ValueTree } from '@/lib/contract/debugger';
import { Chevron } from './button';

interface ValueRowProps {
  tree: ValueTree;
  /** It differs from the stop or step before. */
  changed?: boolean;
  startsOpen?: boolean;
  action?: ReactNode;
  /** What shows at the end of this row, or of one below it. `rows` leads from this one down to that. */
  marksOf?(rows: ValueTree[]): ReactNode;
  /** Gives every row a menu. `rows` leads from this one down to the one that was chosen. */
  onMenu?(event: SyntheticEvent<HTMLElement>, rows: ValueTree[]): void;
}

export function ValueRow({
  tree,
  changed,
  startsOpen = false,
  action,
  marksOf,
  onMenu,
}: ValueRowProps): ReactNode {
  const { name, text, children, failed } = tree;
  const [open, setOpen] = useState(startsOpen);
  const canOpen = children !== undefined || text.length + name.length > 24;
  // A row with no name is a count of omitted items, so it has no menu.
  const openMenu =
    onMenu && name
      ? (event: SyntheticEvent<HTMLElement>): void => {
          event.preventDefault();
          onMenu(event, [tree]);
        }
      : undefined;
  const label = (
    <span className={clsx('min-w-0', open && !children ? 'wrap-anywhere' : 'truncate')}>
      {name && (
        <>
          <span className="text-name">{name}</span>
          <span className="text-muted"> = </span>
        </>
      )}
      <span
        data-value
        className={clsx(
          'select-text',
          failed && 'text-bad',
          !name && 'text-muted',
          changed && 'rounded-sm bg-current-line',
        )}
      >
        {text}
      </span>
    </span>
  );
  const row = 'flex min-w-0 flex-1 items-start py-0.5 pr-2 pl-1 text-left';
  return (
    <li className="font-mono text-xs leading-4.5">
      <div onContextMenu={openMenu} className="group flex items-center hover:bg-hover">
        {canOpen ? (
          <button
            type="button"
            aria-expanded={open}
            title={open ? undefined : text}
            onClick={() => setOpen(!open)}
            className={row}
          >
            <Chevron isOpen={open} className={clsx('mt-0.5', !children && 'invisible')} />
            {label}
          </button>
        ) : (
          <div className={clsx(row, 'pl-4.5')}>{label}</div>
        )}
        {marksOf?.([tree])}
        {action}
        {openMenu && (
          <button
            type="button"
            aria-haspopup="menu"
            aria-label={`Menu for ${name}`}
            title="Find where this was born, or see its history"
            onClick={openMenu}
            className="mr-1 grid h-5 w-6 shrink-0 place-items-center self-start rounded text-muted opacity-0 group-focus-within:opacity-100 group-hover:opacity-100 hover:text-ink pointer-coarse:opacity-100"
          >
            <Ellipsis size={14} aria-hidden />
          </button>
        )}
      </div>
      {open && children && (
        <ul className="ml-[11px] border-l">
          {children.map((child, at) => (
            <ValueRow
              key={at}
              tree={child}
              marksOf={marksOf && ((rows) => marksOf([tree, ...rows]))}
              onMenu={onMenu && ((event, rows) => onMenu(event, [tree, ...rows]))}
            />
          ))}
        </ul>
      )}
    </li>
  );
}
