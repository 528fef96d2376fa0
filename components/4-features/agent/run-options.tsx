import { ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { BUILTIN, modelLabel, suitsModel } from '@/lib/agent/runs';
import { Button } from '@/components/1-ui/button';
import { Check, modelOptions, Select } from '@/components/1-ui/choice';
import { Popover } from '@/components/1-ui/popover';
import { useChosenModel, useRunChoice } from '@/components/2-state/agent-runs';
import { useClient, usePage } from '@/components/2-state/context';
import { loadAgents } from '@/components/2-state/session-queries';
import { LINK } from '@/components/3-widgets/links';

export function RunOptions(): ReactNode {
  const client = useClient();
  const agents = usePage((page) => page.agents);
  const choice = useRunChoice();
  const isInCharge = usePage((page) => page.isInCharge);
  const model = useChosenModel();
  if (!agents || !model) return null;
  const { strategy = agents.strategies[0]?.name ?? 'adi', patches } = choice;
  const { chooseRun } = client.store;
  return (
    <Popover
      label="How the agent runs"
      trigger={
        <Button
          look="quiet"
          aria-label={`How the agent runs: ${modelLabel(model)}, ${strategy}`}
          action={() => loadAgents(client)}
          className="min-w-0 shrink! px-1.5! font-normal! text-muted"
        >
          <span className="truncate">
            {modelLabel(model).replace(/^\w+:/, '')} · {strategy}
          </span>
          <ChevronDown size={14} aria-hidden className="shrink-0" />
        </Button>
      }
    >
      <div>
        <Select
          label="Model"
          value={model}
          options={modelOptions(agents.models)}
          onChange={(id) =>
            chooseRun({ model: id, ...(!suitsModel(strategy, id) && { strategy: 'adi' }) })
          }
        />
        <p className="mt-1 text-xs text-muted">
          {model === BUILTIN && 'A fixed algorithm that needs no key. '}
          {agents.modelsWithheld && "The host's other models are closed to you here."}
          {isInCharge && (
            <a href="/settings" target="_blank" className={LINK}>
              Set up models
            </a>
          )}
        </p>
      </div>
      <fieldset className="space-y-1.5">
        <legend className="mb-1 font-medium">Strategy</legend>
        {agents.strategies.map(({ name, summary }) => (
          <Check
            key={name}
            type="radio"
            name="strategy"
            label={name}
            hint={suitsModel(name, model) ? summary : `${summary}. Needs a model.`}
            checked={name === strategy}
            disabled={!suitsModel(name, model)}
            onChange={() => chooseRun({ strategy: name })}
          />
        ))}
      </fieldset>
      <div hidden={strategy === 'tutor'} className="border-t pt-3">
        <Check
          label="Ask before changing files"
          hint="Each patch and shell command waits for approval."
          checked={patches === 'ask'}
          onChange={(asks) => chooseRun({ patches: asks ? 'ask' : 'apply' })}
        />
      </div>
    </Popover>
  );
}
