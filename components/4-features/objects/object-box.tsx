import clsx from 'clsx';
import { ArrowLeft, Ellipsis, Table2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { DOT_INSET } from '@/lib/objects/arrows';
import { HEADER, ROW, STRIP, type Fold, type Slot } from '@/lib/objects/boxes';
import type { Placed } from '@/lib/objects/layout';
import { formatCount } from '@/lib/text';

interface BoxProps {
  box: Placed;
  isCurrent: boolean;
  /** It is the one that the pointer or the focus is on, or one that a pointer there leads to. */
  isLit: boolean;
  /** The box that its arrows reach from its left edge. */
  leftNeighbour?: string;
  nameOf(id: string): string;
  onFold(fold: Fold): void;
  onFollow(id: string): void;
  /** For a table, or an object that has yet to be read. */
  onOpen?(): void;
  onLight(id?: string): void;
}

export function ObjectBox(props: BoxProps): ReactNode {
  const { box, isCurrent, isLit, onFold, onOpen, onLight } = props;
  const { id, title, name, node, slots, isStrip, isFolded, isChanged, more, unfoldable } = box;
  const isTable = node?.form === 'table';
  const press =
    isTable || node?.isUnread
      ? onOpen
      : isFolded || node?.entries?.length
        ? () => onFold(isFolded ? 'open' : 'folded')
        : undefined;
  const Heading = press ? 'button' : 'div';
  const rest = `${formatCount(more)} more`;
  return (
    <div
      role="group"
      aria-label={`${node ? `${title} ${name}` : `Frame ${title}`}${isChanged ? ', changed' : ''}`}
      data-box={id}
      tabIndex={-1}
      onPointerEnter={() => onLight(id)}
      onPointerLeave={() => onLight()}
      onFocus={() => onLight(id)}
      onBlur={() => onLight()}
      style={{ translate: `${box.x}px ${box.y}px`, width: box.width, height: box.height }}
      className={clsx(
        'absolute top-0 left-0 overflow-hidden rounded-md bg-surface ring-1 outline-none',
        isLit && node ? 'ring-2 ring-accent' : isCurrent ? 'ring-accent' : 'ring-muted/45',
      )}
    >
      <Heading
        onClick={press}
        aria-expanded={press && !isTable ? !isFolded : undefined}
        aria-label={press && node && (isTable ? `Open ${name} as a table` : `${title} ${name}`)}
        title={name}
        style={{ height: HEADER }}
        className={clsx(
          'flex w-full items-center justify-between gap-1 px-1.5 text-left text-[11px] whitespace-nowrap -outline-offset-2!',
          isChanged ? 'bg-current-line' : isCurrent ? 'bg-accent/12' : 'bg-hover',
          node ? 'text-muted' : 'font-semibold',
          press && 'hover:text-ink',
        )}
      >
        <span className="truncate">{title}</span>
        {isFolded && <Ellipsis size={13} aria-hidden className="shrink-0" />}
        {isTable && press && <Table2 size={13} aria-hidden className="shrink-0 text-accent" />}
      </Heading>
      <div className={clsx(isStrip && 'flex divide-x')}>
        {slots.map((slot, at) =>
          isStrip ? <Cell key={at} slot={slot} /> : <Row key={at} slot={slot} {...props} />,
        )}
        {more > 0 && (
          <button
            type="button"
            disabled={!unfoldable}
            onClick={() => onFold('whole')}
            style={{ height: isStrip ? STRIP : ROW }}
            className="block px-1.5 font-sans text-[11px] whitespace-nowrap text-muted enabled:text-accent enabled:hover:underline"
          >
            {rest}
          </button>
        )}
      </div>
    </div>
  );
}

function Changed({ slot }: { slot: Slot }): ReactNode {
  return slot.isChanged && <span className="sr-only"> (changed)</span>;
}

function Cell({ slot }: { slot: Slot }): ReactNode {
  const { key, text, width, isChanged } = slot;
  return (
    <div
      data-changed={isChanged || undefined}
      style={{ minWidth: width, height: STRIP }}
      className="relative flex flex-1 flex-col items-center justify-center data-changed:bg-current-line"
    >
      {key && (
        <span aria-hidden className="text-[9px] leading-[10px] text-muted">
          {key}
        </span>
      )}
      <span className="leading-4 whitespace-pre">{text}</span>
      <Changed slot={slot} />
    </div>
  );
}

function Row({ slot, box, leftNeighbour, nameOf, onFollow }: BoxProps & { slot: Slot }): ReactNode {
  const { key, text, target, isChanged } = slot;
  return (
    <div
      data-changed={isChanged || undefined}
      style={{ height: ROW }}
      className="relative flex items-center border-t border-line/70 first:border-0 data-changed:bg-current-line"
    >
      {box.keyWidth > 0 && (
        <span
          title={key}
          style={{ width: box.keyWidth }}
          className={clsx(
            'shrink-0 truncate pl-1.5',
            /^\d/.test(key ?? '') ? 'text-muted' : 'text-name',
          )}
        >
          {key}
        </span>
      )}
      {target ? (
        <button
          type="button"
          aria-label={`${key ?? 'An item'} points at ${nameOf(target)}`}
          onClick={() => onFollow(target)}
          style={{ width: 2 * DOT_INSET }}
          className="ml-auto grid h-full place-items-center"
        >
          {target === leftNeighbour ? (
            <ArrowLeft size={12} aria-hidden className="text-muted" />
          ) : (
            <span className="size-[7px] rounded-full bg-ink" />
          )}
        </button>
      ) : (
        <span title={text} className="ml-auto truncate px-1.5 whitespace-pre">
          {text}
        </span>
      )}
      <Changed slot={slot} />
    </div>
  );
}
