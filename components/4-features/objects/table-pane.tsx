import { useVirtualizer } from '@tanstack/react-virtual';
import clsx from 'clsx';
import { X } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { TABLE_TILE } from '@/lib/contract/constants';
import type { TableTile } from '@/lib/contract/objects';
import { plural } from '@/lib/text';
import { IconButton, Spinner } from '@/components/1-ui/button';
import { Empty, Pending } from '@/components/1-ui/notice';
import { Caution } from '@/components/1-ui/section';
import { useClient, usePage } from '@/components/2-state/context';
import { useLoaded } from '@/components/2-state/queries';
import { lookQuery, useCanLook, useSubject, type Subject } from '@/components/2-state/subject';
import { SubjectCaption } from './subject-caption';

const PX = { row: 24, header: 38, char: 7.2, padding: 20 };
const CHARS = { least: 5, most: 28 };
// A browser lays out nothing taller than about 17 million pixels.
const MAX_ROWS = 700_000;
const NUMERIC = /^(u?int|float|complex)/i;

export function TablePane({ expression }: { expression: string }): ReactNode {
  const subject = useSubject();
  const canLook = useCanLook(subject);
  if (subject && canLook)
    return <Table key={expression} subject={subject} expression={expression} />;
  return <Empty>A table is read while the program is paused, or at a step of a trace.</Empty>;
}

/** The tile that has a cell. Its last answer stays until the next comes, so it says where it starts. */
function useTile(subject: Subject, expression: string, atRow = 0, atColumn = 0) {
  const [row, column] = [
    atRow - (atRow % TABLE_TILE.rows),
    atColumn - (atColumn % TABLE_TILE.columns),
  ];
  const query = lookQuery(useClient(), subject, { kind: 'table', expression, row, column });
  return useLoaded({
    ...query,
    queryKey: [...query.queryKey, 'tile'],
    queryFn: async () => ({ ...(await query.queryFn()), row, column }),
  });
}

function widthOf(texts: string[]): number {
  const chars = Math.max(CHARS.least, ...texts.map(({ length }) => length));
  return Math.ceil(Math.min(chars, CHARS.most) * PX.char) + PX.padding;
}

function Table({ subject, expression }: { subject: Subject; expression: string }): ReactNode {
  const { store } = useClient();
  const scale = usePage((page) => page.isPresenting) ? 1.3 : 1;
  const scroller = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ rows: 0, columns: 0 });
  const rows = useVirtualizer({
    count: Math.min(size.rows, MAX_ROWS),
    getScrollElement: () => scroller.current,
    estimateSize: () => PX.row * scale,
    paddingStart: PX.header * scale,
    overscan: 6,
  });
  const columns = useVirtualizer({
    horizontal: true,
    count: size.columns,
    getScrollElement: () => scroller.current,
    estimateSize: () => 100,
    overscan: 4,
  });
  const [shownRows, shownColumns] = [rows.getVirtualItems(), columns.getVirtualItems()];
  const [top, bottom] = [shownRows[0]?.index, shownRows.at(-1)?.index];
  const [left, right] = [shownColumns[0]?.index, shownColumns.at(-1)?.index];
  const corners = [
    useTile(subject, expression, top, left),
    useTile(subject, expression, top, right),
    useTile(subject, expression, bottom, left),
    useTile(subject, expression, bottom, right),
  ] as const;
  const [{ value: first, problem }] = corners;
  const table = first?.table;
  if (table && (table.size.rows !== size.rows || table.size.columns !== size.columns))
    setSize(table.size);

  const tiles = [...new Set(corners.flatMap(({ value }) => value ?? []))];
  const tileAt = (row?: number, column?: number) =>
    tiles.find(
      (tile) =>
        (row === undefined || (row >= tile.row && row < tile.row + TABLE_TILE.rows)) &&
        (column === undefined ||
          (column >= tile.column && column < tile.column + TABLE_TILE.columns)),
    );
  const columnAt = (column: number, row?: number): TableTile['columns'][number] | undefined => {
    const tile = tileAt(row, column);
    return tile?.table?.columns[column - tile.column];
  };
  const changed = tiles
    .flatMap((tile) => tile.table?.columns ?? [])
    .reduce((sum, each) => sum + (each.changed?.length ?? 0), 0);
  const isWhole = size.rows <= TABLE_TILE.rows && size.columns <= TABLE_TILE.columns;
  const indexWidth = widthOf(tiles.flatMap((tile) => tile.table?.index ?? [])) * scale;
  const INDEX =
    'sticky left-0 z-10 shrink-0 truncate border-r bg-sunken px-2 text-right text-muted';

  return (
    <>
      <div className="flex h-7 shrink-0 items-center gap-2 border-b pr-1 pl-3 text-xs whitespace-nowrap text-muted">
        <strong className="max-w-[40%] shrink-0 truncate font-mono font-semibold text-ink">
          {expression}
        </strong>
        {table && (
          <span className="truncate">
            {plural(size.rows, 'row')}, {plural(size.columns, 'column')}
          </span>
        )}
        {changed > 0 && (
          <span role="status" className="rounded bg-current-line px-1 text-ink">
            {plural(changed, 'cell')} changed{isWhole ? '' : ' near here'}
          </span>
        )}
        {corners.some(({ loading }) => loading) && <Spinner />}
        <span className="flex min-w-0 flex-1 justify-end max-sm:invisible">
          <SubjectCaption subject={subject} />
        </span>
        <IconButton
          icon={X}
          label="Close the table"
          onClick={() => store.closeTable()}
          className="h-6!"
        />
      </div>
      {first?.warning && <Caution>{first.warning}</Caution>}
      {size.rows > MAX_ROWS && (
        <Caution>The first {plural(MAX_ROWS, 'row')} can be scrolled to.</Caution>
      )}
      {!first && <Pending problem={problem} text="Reading the table…" />}
      {first?.refusal && <Empty>{first.refusal}</Empty>}
      <div
        ref={scroller}
        role="table"
        aria-label={expression}
        aria-rowcount={size.rows + 1}
        aria-colcount={size.columns + 1}
        tabIndex={0}
        hidden={!table}
        className="isolate min-h-0 flex-1 overflow-auto bg-surface font-mono text-xs"
      >
        <div
          role="rowgroup"
          style={{ width: indexWidth + columns.getTotalSize(), height: rows.getTotalSize() }}
          className="relative"
        >
          <div
            role="row"
            aria-rowindex={1}
            style={{ height: PX.header * scale }}
            className="sticky top-0 z-20 flex border-b bg-sunken"
          >
            <div role="columnheader" style={{ width: indexWidth }} className={INDEX}>
              <span className="sr-only">Index</span>
            </div>
            {shownColumns.map(({ index, start }) => {
              const { name = '', dtype = '', cells = [] } = columnAt(index) ?? {};
              return (
                <div
                  key={index}
                  ref={columns.measureElement}
                  data-index={index}
                  role="columnheader"
                  aria-colindex={index + 2}
                  title={name}
                  style={{
                    left: indexWidth + start,
                    width: widthOf([name, dtype, ...cells]) * scale,
                  }}
                  className={clsx(
                    'absolute inset-y-0 flex flex-col justify-center px-2 leading-4',
                    NUMERIC.test(dtype) && 'text-right',
                  )}
                >
                  <span className="truncate font-semibold">{name}</span>
                  <span className="truncate text-[0.625rem] text-muted">{dtype}</span>
                </div>
              );
            })}
          </div>
          {shownRows.map(({ index: row, start, size: height }) => {
            const tile = tileAt(row);
            const offset = row % TABLE_TILE.rows;
            return (
              <div
                key={row}
                role="row"
                aria-rowindex={row + 2}
                style={{ top: start, height }}
                className="absolute inset-x-0 flex border-b border-line/60 leading-6 hover:bg-hover"
              >
                <div role="rowheader" style={{ width: indexWidth }} className={INDEX}>
                  {tile?.table?.index[offset] ?? '…'}
                </div>
                {shownColumns.map(({ index, start: from, size: width }) => {
                  const { cells = [], dtype = '', changed: changes } = columnAt(index, row) ?? {};
                  const change = changes?.find(([at]) => at === offset);
                  const note = change && (change[1] === null ? 'new' : `was ${change[1]}`);
                  return (
                    <div
                      key={index}
                      role="cell"
                      aria-colindex={index + 2}
                      data-changed={note}
                      title={note ? `${cells[offset]} (${note})` : cells[offset]}
                      style={{ left: indexWidth + from, width }}
                      className={clsx(
                        'absolute inset-y-0 truncate px-2 data-changed:bg-current-line',
                        NUMERIC.test(dtype) && 'text-right',
                      )}
                    >
                      {cells[offset]}
                      {note && <span className="sr-only"> ({note})</span>}
                    </div>
                  );
                })}
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}
