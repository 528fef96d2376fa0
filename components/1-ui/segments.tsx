import type { ReactNode } from 'react';

interface SegmentsProps<Value> {
  label: string;
  options: readonly (readonly [Value, string])[];
  value: Value;
  onChange(value: Value): void;
}

/** A choice among two or three ways to show the same thing. */
export function Segments<Value>({
  label,
  options,
  value,
  onChange,
}: SegmentsProps<Value>): ReactNode {
  return (
    <div
      role="group"
      aria-label={label}
      className="flex shrink-0 rounded-md bg-hover p-0.5 font-sans text-xs"
    >
      {options.map(([each, text]) => (
        <button
          key={text}
          type="button"
          aria-pressed={each === value}
          onClick={() => onChange(each)}
          className="h-5 rounded px-2 font-medium text-muted hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:shadow-xs"
        >
          {text}
        </button>
      ))}
    </div>
  );
}
