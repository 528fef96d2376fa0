import { Refusal } from '@/lib/refusal';
import { formatCount } from '@/lib/text';

export const MB = 1024 * 1024;

interface Limit {
  variable: string;
  default: number;
  minimum: number;
  allowsFractions?: true;
  /** Follows the number in a message. */
  unit: string;
}

const LIMITS = {
  memoryMb: {
    variable: 'SIDESTEP_MEMORY_MB',
    default: 1024,
    minimum: 64,
    unit: 'MB of memory for a sandbox',
  },
  buildMemoryMb: {
    variable: 'SIDESTEP_BUILD_MEMORY_MB',
    default: 4096,
    minimum: 64,
    unit: 'MB of memory for making an environment',
  },
  cpus: {
    variable: 'SIDESTEP_CPUS',
    default: 1,
    minimum: 0.05,
    allowsFractions: true,
    unit: 'CPU for a sandbox',
  },
  processes: {
    variable: 'SIDESTEP_PROCESSES',
    default: 256,
    minimum: 16,
    unit: 'processes and threads in a sandbox',
  },
  diskMb: {
    variable: 'SIDESTEP_DISK_MB',
    default: 256,
    minimum: 8,
    unit: 'MB of files in a sandbox',
  },
  runSeconds: {
    variable: 'SIDESTEP_RUN_SECONDS',
    default: 3600,
    minimum: 1,
    unit: 'seconds for a run',
  },
  outputMb: {
    variable: 'SIDESTEP_OUTPUT_MB',
    default: 4,
    minimum: 1,
    unit: 'MB of output kept for a terminal',
  },
  recordingMb: {
    variable: 'SIDESTEP_RECORDING_MB',
    default: 64,
    minimum: 0.01,
    allowsFractions: true,
    unit: 'MB for a recording',
  },
  keptRecordingsMb: {
    variable: 'SIDESTEP_KEPT_RECORDINGS_MB',
    default: 200,
    minimum: 0,
    allowsFractions: true,
    unit: 'MB of recordings kept for a session',
  },
  requestMb: {
    variable: 'SIDESTEP_REQUEST_MB',
    default: 8,
    minimum: 0.01,
    allowsFractions: true,
    unit: 'MB for a request',
  },
  requestsPerMinute: {
    variable: 'SIDESTEP_REQUESTS_PER_MINUTE',
    default: 20_000,
    minimum: 1,
    unit: 'requests a minute for a person',
  },
  failuresPerMinute: {
    variable: 'SIDESTEP_FAILURES_PER_MINUTE',
    default: 600,
    minimum: 1,
    unit: 'such attempts a minute',
  },
  accountSandboxes: {
    variable: 'SIDESTEP_ACCOUNT_SANDBOXES',
    default: 10,
    minimum: 1,
    unit: "sandboxes for an account's own sessions",
  },
  accountClassSandboxes: {
    variable: 'SIDESTEP_ACCOUNT_CLASS_SANDBOXES',
    default: 100,
    minimum: 1,
    unit: "sandboxes for an account's students",
  },
  accountStorageMb: {
    variable: 'SIDESTEP_ACCOUNT_STORAGE_MB',
    default: 2000,
    minimum: 0,
    allowsFractions: true,
    unit: 'MB stored for an account',
  },
  accountTokens: {
    variable: 'SIDESTEP_ACCOUNT_TOKENS',
    default: 0,
    minimum: 0,
    unit: "tokens a month of the host's models for an account",
  },
  retentionDays: {
    variable: 'SIDESTEP_RETENTION_DAYS',
    default: 0,
    minimum: 0,
    allowsFractions: true,
    unit: 'days after its last step for a session',
  },
  guestSessions: {
    variable: 'SIDESTEP_GUEST_SESSIONS',
    default: 50,
    minimum: 0,
    unit: 'sessions for a guest',
  },
  sandboxes: {
    variable: 'SIDESTEP_SANDBOXES',
    default: 200,
    minimum: 1,
    unit: 'sandboxes at a time',
  },
  warmSandboxes: {
    variable: 'SIDESTEP_WARM_SANDBOXES',
    default: 2,
    minimum: 0,
    unit: 'sandboxes kept ready',
  },
  idleMinutes: {
    variable: 'SIDESTEP_IDLE_MINUTES',
    default: 30,
    minimum: 0.001,
    allowsFractions: true,
    unit: 'minutes of no use',
  },
} satisfies Record<string, Limit>;

export type Limits = Record<keyof typeof LIMITS, number>;

/** A request that is fine in itself, and would go past a limit. */
export class OverLimit extends Error {}

export function readLimits(variable: (name: string) => string | undefined): Limits {
  const read = ({ variable: name, minimum, allowsFractions, ...limit }: Limit): number => {
    const text = variable(name);
    const value = Number(text ?? limit.default);
    if (value >= minimum && (allowsFractions ? value < Infinity : Number.isSafeInteger(value)))
      return value;
    throw new Refusal(
      `${name} must be a ${allowsFractions ? '' : 'whole '}number from ${minimum} up, not "${text}".`,
    );
  };
  return Object.fromEntries(
    Object.entries(LIMITS).map(([name, limit]) => [name, read(limit)]),
  ) as Limits;
}

/** The last sentence of each message about a limit, so that the host knows what to change. */
export function describeLimit(limits: Limits, name: keyof Limits): string {
  const { variable, unit } = LIMITS[name];
  const value = limits[name];
  return `The limit is ${Number.isInteger(value) ? formatCount(value) : value} ${unit} (${variable}).`;
}
