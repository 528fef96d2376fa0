import { BUILTIN, isUnfinished, suitsModel } from '@/lib/agent/runs';
import type { Usage } from '@/lib/contract/conversation';
import type { RunChoice } from '@/lib/contract/routes/agents';
import { budgets, type AgentRun, type RunSetup } from '@/lib/contract/runs';
import type { AgentChoices } from '@/lib/contract/settings';
import { Refusal } from '@/lib/refusal';
import { Forbidden } from '@/server/1-core/errors';
import type { Principal } from '@/server/1-core/principal';
import type { ModelCatalog } from './models/catalog';
import type { LanguageModel } from './models/providers';
import { resolveStrategy, STRATEGIES, type Strategy } from './strategies';

/** A token quota that spans runs, such as a student's or a shared link's. */
export interface Allowance {
  whySpent(): Promise<string | undefined>;
  spend(usage: Usage): Promise<void>;
}

/** What one person may have the agent do in one session. */
export interface Policy {
  catalog: ModelCatalog;
  /** It is their own key that pays. */
  mayRaiseBudgets: boolean;
  /** The one model that they may use, besides `builtin`, which is free. */
  onlyModel?: string;
  whyNoModel?: string;
  onlyStrategy?: string;
  /** Why they may not use the agent at all. */
  refusal?: string;
  allowance?: Allowance;
  /** The person, unless it is the host. Their runs end when their access does. */
  sponsor?: Principal;
}

/** A run that has been checked against the server's settings, and can start. */
export interface RunPlan {
  setup: RunSetup;
  /** Undefined for `builtin`. */
  model?: LanguageModel;
  strategy: Strategy;
  unlockAfter: number;
  allowance?: Allowance;
  sponsor?: Principal;
}

/** Fields that `choice` omits come from the run that this one continues, or else the defaults. */
export function planRun(policy: Policy, choice: RunChoice, earlier?: AgentRun): RunPlan {
  const { catalog, mayRaiseBudgets } = policy;
  const { defaultModel, unlockAfter, steps, rewrites, tokens } = catalog.options;
  const id = choice.model ?? earlier?.model ?? policy.onlyModel ?? defaultModel;
  const strategy = resolveStrategy(choice.strategy ?? earlier?.strategy ?? policy.onlyStrategy);
  checkMayControl(policy, { model: id, strategy: strategy.name });
  if (!suitsModel(strategy.name, id)) {
    throw new Refusal(
      `builtin works by ADI, so its strategies are adi and tutor. "${strategy.name}" needs a model, which the host can add on the settings page.`,
    );
  }
  const limits = { steps, rewrites, tokens };
  const kept = { ...(earlier && isUnfinished(earlier) ? earlier.budgets : limits) };
  for (const name of budgets.keyof().options) {
    if (!mayRaiseBudgets) kept[name] = Math.min(kept[name], limits[name]);
    if (!mayRaiseBudgets && (choice.budgets?.[name] ?? 0) > limits[name])
      throw new Forbidden(`Only the host can raise the budget of ${name} above ${limits[name]}.`);
  }
  return {
    setup: {
      model: id,
      strategy: strategy.name,
      patches: choice.patches ?? earlier?.patches ?? 'apply',
      budgets: { ...kept, ...choice.budgets },
    },
    model: id === BUILTIN ? undefined : catalog.connect(id),
    strategy,
    unlockAfter,
    allowance: policy.allowance,
    sponsor: policy.sponsor,
  };
}

/**
 * Resuming or editing a run spends tokens, so it needs the same rights as starting one. Anyone may
 * still pause or stop it.
 */
export function checkMayControl(
  { refusal, onlyModel, onlyStrategy, whyNoModel }: Policy,
  { model, strategy }: Pick<RunSetup, 'model' | 'strategy'>,
): void {
  if (refusal) throw new Forbidden(refusal);
  if (onlyStrategy && strategy !== onlyStrategy)
    throw new Forbidden(`In this class, the agent is a ${onlyStrategy} only.`);
  if (onlyModel && ![BUILTIN, onlyModel].includes(model))
    throw new Forbidden(
      `${whyNoModel ?? 'The host has not let guests use that model.'} "${onlyModel}" is open to you.`,
    );
}

export function choicesAllowedBy({
  catalog,
  onlyModel,
  onlyStrategy,
  refusal,
}: Policy): AgentChoices {
  const { defaultModel, guestsMaySpend } = catalog.options;
  const strategies = STRATEGIES.filter(({ name }) => name === (onlyStrategy ?? name));
  const models = onlyModel ? [...new Set([onlyModel, BUILTIN])] : catalog.modelIds;
  return {
    defaultModel: onlyModel ?? defaultModel,
    models,
    strategies: strategies.map(({ name, summary, tools }) => ({ name, summary, tools })),
    modelsWithheld: catalog.modelIds.some((id) => !models.includes(id)),
    guestsMaySpend,
    refusal,
  };
}
