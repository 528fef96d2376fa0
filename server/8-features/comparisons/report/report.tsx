import { createHash } from 'node:crypto';
import { basename, isAbsolute } from 'node:path';
import { renderToStaticMarkup } from 'react-dom/server';
import { quote } from 'shlex';
import { formatCost } from '@/lib/agent/runs';
import { formatCount, plural } from '@/lib/text';
import { hasStarted, summarizeResults, type Result } from '../results';
import { plannedRuns, type ComparisonSetup } from '../setup';
import { Chart } from './chart';
import { STYLE } from './style';
import { NotStarted, Runs, type LinkedResult } from './tables';

/** Where the sessions are, or will be once someone serves their `folder`. */
export interface Serving {
  url: string;
  folder?: { dataDir: string; port: number };
  viewTokenOf(session: string): Promise<string | undefined>;
}

const SCRIPT = `document.getElementById('port')?.addEventListener('input', ({ target }) => {
  if (!target.validity.valid) return;
  document.getElementById('served').textContent = target.value;
  for (const link of document.links) link.port = target.value;
});`;
const SCRIPT_HASH = createHash('sha256').update(SCRIPT).digest('base64');
const POLICY = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${SCRIPT_HASH}'`;

/** One HTML file, which loads nothing. */
export async function renderReport(
  setup: ComparisonSetup,
  results: Result[],
  serving: Serving,
): Promise<string> {
  const runs: LinkedResult[] = [];
  for (const result of results.filter(hasStarted)) {
    const { session = '' } = result;
    const token = await serving.viewTokenOf(session);
    const page = `${serving.url}/s/${session}`;
    runs.push({ ...result, link: token ? `${page}#token=${token}` : page });
  }
  const order = new Map(setup.tasks.map((id, at) => [id, at]));
  runs.sort((a, b) => (order.get(a.puzzle) ?? 0) - (order.get(b.puzzle) ?? 0));
  const report = <Report setup={setup} results={results} runs={runs} serving={serving} />;
  return `<!doctype html>\n${renderToStaticMarkup(report)}\n`;
}

interface ReportProps {
  setup: ComparisonSetup;
  results: Result[];
  runs: LinkedResult[];
  serving: Serving;
}

function Report({ setup, results, runs, serving }: ReportProps) {
  const { dataset = 'Puzzles' } = setup;
  const title = isAbsolute(dataset) ? basename(dataset) : dataset;
  const planned = plannedRuns(setup).length;
  const notStarted = results.filter((result) => !hasStarted(result));
  return (
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta httpEquiv="Content-Security-Policy" content={POLICY} />
        <title>{`${title}: a comparison of agents`}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <main>
          <h1>{title}</h1>
          <p className="muted">{describeScope(setup, runs)}</p>
          {results.length < planned && (
            <p className="notice">
              Only {formatCount(results.length)} of {plural(planned, 'run')} had ended when this was
              written. If the comparison has stopped, give its command again with{' '}
              <code>--resume</code>.
            </p>
          )}
          {runs.length > 0 && (
            <section>
              <div className="card">
                <Chart summaries={summarizeResults(results)} />
              </div>
              <p className="muted">
                The task’s own check decides, and a run that failed before it is unresolved. The
                line across a bar is the 95% interval.
              </p>
            </section>
          )}
          {notStarted.length > 0 && (
            <section>
              <h2>Could not start</h2>
              <p className="muted">
                These are left out of the figures above. <code>--resume</code> tries them again.
              </p>
              <div className="card">
                <NotStarted results={notStarted} />
              </div>
            </section>
          )}
          {runs.length > 0 && (
            <section>
              <h2>Runs</h2>
              {serving.folder && <HowToServe {...serving.folder} />}
              <div className="card">
                <Runs runs={runs} hasRepeats={setup.repeats > 1} />
              </div>
            </section>
          )}
          <p className="muted">{describeConditions(setup)}</p>
        </main>
        <script dangerouslySetInnerHTML={{ __html: SCRIPT }} />
      </body>
    </html>
  );
}

function HowToServe({ dataDir, port }: NonNullable<Serving['folder']>) {
  return (
    <>
      <p className="muted">The links work while this command serves the sessions:</p>
      <p className="serve">
        <code>
          sidestep serve --data-dir {quote(dataDir)} --port <span id="served">{port}</span>
        </code>
        <label className="muted">
          Change the port{' '}
          <input id="port" type="number" min="1" max="65535" required defaultValue={port} />
        </label>
      </p>
    </>
  );
}

function describeScope({ dataset, tasks, tests }: ComparisonSetup, runs: Result[]): string {
  const costs = runs.flatMap(({ cost }) => cost ?? []);
  const priced = costs.length < runs.length ? 'for the runs with a price' : 'in all';
  const parts = [
    plural(tasks.length, dataset ? 'instance' : 'puzzle'),
    tests && `tests ${tests}`,
    costs.length && `${formatCost(costs.reduce((sum, cost) => sum + cost))} ${priced}`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function describeConditions({ budgets, sidestep, sandbox }: ComparisonSetup): string {
  const { steps, rewrites, tokens } = budgets;
  return `Each run had ${plural(steps, 'step')}, ${plural(rewrites, 'rewrite')} and ${plural(tokens, 'token')}. Sidestep ${sidestep}, in the ${sandbox} sandbox.`;
}
