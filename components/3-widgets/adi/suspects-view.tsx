import type { ReactNode } from 'react';
import { describeSuspects, tiesIn } from '@/lib/adi/render-analyses';
import type { Suspect, Suspects } from '@/lib/contract/adi';
import { plural } from '@/lib/text';
import { heatColour, heatLevel } from '@/components/1-ui/heat';
import { FrameLink, PlaceLink } from '../links';

export function SuspectsView({
  ranking,
  limit = Infinity,
}: {
  ranking: Suspects;
  limit?: number;
}): ReactNode {
  const { suspects, total, revision } = ranking;
  return (
    <div className="px-2.5 py-2 text-xs leading-4.5">
      <p className="mb-2 text-muted">{describeSuspects(ranking)}</p>
      <ol aria-label="Suspects" className="space-y-2.5">
        {tiesIn(suspects).map((tied) => {
          const [first] = tied as [Suspect];
          const shown = tied.slice(0, Math.max(0, limit - suspects.indexOf(first)));
          const mayGoOn = total > suspects.length && tied.at(-1) === suspects.at(-1);
          return (
            shown.length > 0 && (
              <li key={first.score}>
                <p className="mb-1">
                  <span
                    style={{ backgroundColor: heatColour(heatLevel(first.score)) }}
                    className="mr-1.5 rounded px-1 font-mono tabular-nums"
                  >
                    {first.score.toFixed(2)}
                  </span>
                  <strong className="font-medium">
                    {tied.length > 1
                      ? `${mayGoOn ? 'At least ' : ''}${plural(tied.length, 'line')} tie`
                      : '1 line'}
                  </strong>{' '}
                  {tied.every(({ failed }) => failed === first.failed) && (
                    <span className="text-muted">
                      · run by {first.failed} failing and {first.passed} passing
                    </span>
                  )}
                </p>
                <ul className="ml-1 space-y-1 border-l pl-2.5 font-mono wrap-anywhere">
                  {shown.map(({ file, line, source, frame }) => (
                    <li key={`${file}:${line}`}>
                      <p>{source}</p>
                      <p className="text-muted">
                        <PlaceLink path={file} line={line} revision={revision} />
                        {frame && (
                          <>
                            {' in '}
                            <FrameLink frame={frame} line={line}>
                              {frame.slice(file.length + 1)}
                            </FrameLink>
                          </>
                        )}
                      </p>
                    </li>
                  ))}
                </ul>
              </li>
            )
          );
        })}
      </ol>
    </div>
  );
}
