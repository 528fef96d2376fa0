import { useState, type ReactNode } from 'react';
import { BUILTIN } from '@/lib/agent/runs';
import { AGENT_ROLES, MAX_STUDENTS } from '@/lib/classes';
import type { ClassSettings } from '@/lib/contract/classes';
import type { PuzzleSummary } from '@/lib/contract/puzzles';
import type { AgentChoices } from '@/lib/contract/settings';
import { plural } from '@/lib/text';
import { Check, modelOptions, Select } from '@/components/1-ui/choice';
import { Field, Form, type FieldReader } from '@/components/1-ui/form';
import { useProvider } from '@/components/3-widgets/signed-in-only';

interface ClassFormProps {
  puzzles: Pick<PuzzleSummary, 'id' | 'title' | 'difficulty' | 'concepts'>[];
  agents: AgentChoices;
  /** Left out for a new class. */
  settings?: ClassSettings;
  /** How many students have work on a puzzle. */
  countStarted?(puzzle: string): number;
  onSubmit(settings: Partial<ClassSettings>): Promise<unknown>;
}

export function ClassForm({
  puzzles,
  agents,
  settings,
  countStarted = () => 0,
  onSubmit,
}: ClassFormProps): ReactNode {
  // The dashboard's copy goes on changing while the form is open.
  const [opened] = useState(settings);
  const { provider } = useProvider();
  const offersSignIn = provider !== undefined || opened?.needsSignIn;
  const [agent, setAgent] = useState(settings?.agent ?? 'tutor');
  const [model, setModel] = useState(settings?.model ?? agents.defaultModel);
  const [ticked, setTicked] = useState(settings?.puzzles ?? []);
  const dropped = puzzles.filter(
    ({ id }) => settings?.puzzles.includes(id) && !ticked.includes(id) && countStarted(id),
  );
  const submit = async (field: FieldReader): Promise<unknown> => {
    const chosen = puzzles.map(({ id }) => id).filter((id) => ticked.includes(id));
    if (!chosen.length) throw new Error('Choose at least one puzzle.');
    const cap = (name: string): number | null => (field(name) ? Number(field(name)) : null);
    const shown = {
      title: field('title'),
      size: Number(field('size')),
      puzzles: chosen,
      agent,
      model,
      attempts: Number(field('attempts')) || undefined,
      ...(agent !== 'off' &&
        model !== BUILTIN && {
          classTokens: cap('classTokens'),
          studentTokens: cap('studentTokens'),
        }),
      isClosed: field('isClosed') === 'on',
      ...(offersSignIn && { needsSignIn: field('needsSignIn') === 'on' }),
    };
    // Only changed fields are sent, since another tab may have changed the others.
    const isChanged = ([key, value]: [string, unknown]): boolean =>
      key === 'puzzles'
        ? String(chosen.toSorted()) !== String(opened?.puzzles.toSorted())
        : value !== opened?.[key as keyof ClassSettings];
    return onSubmit(Object.fromEntries(Object.entries(shown).filter(isChanged)));
  };
  const tokenCap = (name: 'classTokens' | 'studentTokens', label: string, usual: number) => (
    <Field
      label={label}
      name={name}
      type="number"
      min={0}
      placeholder="No cap"
      defaultValue={settings ? (settings[name] ?? '') : usual}
    />
  );
  return (
    <Form submit={settings ? 'Save' : 'Create class'} onSubmit={submit}>
      <div className="grid grid-cols-[1fr_9rem] gap-3">
        <Field
          label="Class name"
          name="title"
          required
          defaultValue={settings?.title}
          maxLength={100}
        />
        <Field
          label="Students expected"
          name="size"
          type="number"
          min={0}
          max={MAX_STUDENTS}
          required
          defaultValue={settings?.size ?? 30}
          title="Sandboxes are started ahead for this many. More can join."
        />
      </div>
      <fieldset>
        <legend className="mb-1 font-medium">
          Puzzles <span className="ml-1 font-normal text-muted">{ticked.length} chosen</span>
        </legend>
        <div className="max-h-48 space-y-1.5 overflow-y-auto rounded-md border p-2.5">
          {puzzles.map(({ id, title, difficulty, concepts }) => (
            <Check
              key={id}
              checked={ticked.includes(id)}
              onChange={(isOn) =>
                setTicked(isOn ? [...ticked, id] : ticked.filter((each) => each !== id))
              }
              label={
                <>
                  {title}{' '}
                  <span className="ml-1 text-xs font-normal text-muted">
                    {[difficulty, ...concepts].filter(Boolean).join(' · ')}
                  </span>
                </>
              }
            />
          ))}
        </div>
        {dropped.map(({ id, title }) => (
          <p key={id} role="status" className="mt-2 rounded-md bg-warn/10 px-3 py-2">
            “{title}” has work by {plural(countStarted(id), 'student')}. They keep it, and it stays
            on the dashboard and in the CSV. Nobody else can start it.
          </p>
        ))}
      </fieldset>
      <div className="grid grid-cols-2 gap-3">
        <Select
          label="The agent's role"
          value={agent}
          options={Object.entries(AGENT_ROLES)}
          onChange={(role) => setAgent(role as ClassSettings['agent'])}
        />
        {agent !== 'off' && (
          <Select
            label="Its model"
            value={model}
            options={modelOptions([model, ...agents.models])}
            onChange={setModel}
          />
        )}
        {agent === 'unlock' && (
          <Field
            label="Failed attempts"
            name="attempts"
            type="number"
            min={1}
            max={100}
            required
            defaultValue={settings?.attempts ?? 3}
            hint="An attempt is a change, and then a failing run of the tests."
            className="col-span-2"
          />
        )}
        {agent !== 'off' && model !== BUILTIN && (
          <>
            {tokenCap('classTokens', 'Tokens for the class', 5_000_000)}
            {tokenCap('studentTokens', 'Tokens for each student', 300_000)}
          </>
        )}
      </div>
      {offersSignIn && (
        <Check
          label="Students sign in"
          name="needsSignIn"
          hint="Their work follows them to any computer, and the CSV has their verified email."
          defaultChecked={settings?.needsSignIn}
        />
      )}
      {settings && (
        <Check
          label="Close to newcomers"
          name="isClosed"
          hint="Personal links go on working."
          defaultChecked={settings.isClosed}
        />
      )}
    </Form>
  );
}
