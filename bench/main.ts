import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { KUBECONFIG } from '../server/testing/kubernetes';
import { HAS_POSTGRES } from '../server/testing/postgres';
import { measureChecks } from './checks';
import { measureCluster } from './cluster';
import { measureCrowd } from './crowd';
import { measureEcho } from './echo';
import { measureLeaks, measureMemory } from './footprint';
import { measureHall } from './hall';
import { measureHistory } from './history';
import { measureLargeTree } from './large-tree';
import { measureLoad, measureViewers } from './load';
import { report, type Figure } from './measure';
import { options, parts } from './options';
import { measurePods } from './pods';
import { measureRealCode } from './real-code';
import { measureReconnect } from './reconnect';
import { measureRepairs } from './repairs/main';
import { measureClass, measureStart } from './start';
import { measureStorage } from './storage';
import { measureTask } from './task';
import { measureTracing } from './tracing';
import { measureWorkbench } from './workbench';

const PARTS = new Map([
  ['start', measureStart],
  ['class', measureClass],
  ['checks', measureChecks],
  ['hall', measureHall],
  ['echo', measureEcho],
  ['load', measureLoad],
  ['cluster', measureCluster],
  ['pods', measurePods],
  ['crowd', measureCrowd],
  ['viewers', measureViewers],
  ['reconnect', measureReconnect],
  ['memory', measureMemory],
  ['leaks', measureLeaks],
  ['tracing', measureTracing],
  ['real-code', measureRealCode],
  ['task', measureTask],
  ['large-tree', measureLargeTree],
  ['workbench', measureWorkbench],
  ['history', measureHistory],
  ['storage', measureStorage],
  ['repairs', measureRepairs],
]);

const skipped = parts.length
  ? []
  : [...(HAS_POSTGRES ? [] : ['cluster', 'crowd']), ...(KUBECONFIG ? [] : ['pods'])];
if (skipped.length)
  console.error(
    `Skipping ${skipped.join(', ')}: see SIDESTEP_TEST_DATABASE_URL and SIDESTEP_TEST_KUBECONFIG.`,
  );

const figures: Figure[] = [];
for (const name of parts.length
  ? parts
  : [...PARTS.keys()].filter((each) => !skipped.includes(each))) {
  const measure = PARTS.get(name);
  if (!measure) throw new Error(`The benchmark's parts are ${[...PARTS.keys()].join(', ')}.`);
  console.error(`Measuring: ${name}…`);
  figures.push(...(await measure()));
}
const version = execFileSync(options.python, ['--version'], { encoding: 'utf8' }).trim();
console.log(
  `${version}, ${options.sandbox} sandbox, Node.js ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}\n`,
);
console.log(report(figures));
