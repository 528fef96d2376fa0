import { useEffect, useEffectEvent } from 'react';
import { useWindowEvent } from './use-window-event';

const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
export const MODIFIER = IS_MAC ? '⌘' : 'Ctrl';

/** These mean something of their own in a terminal, or on a Mac in any text. */
function isForText(event: KeyboardEvent): boolean {
  const { key, ctrlKey, altKey, shiftKey, target } = event;
  const isIn = (selector: string): boolean =>
    target instanceof Element && !!target.closest(selector);
  const movesByWords = altKey && key.startsWith('Arrow');
  if (isIn('.xterm')) return movesByWords || (ctrlKey && !shiftKey && /^[ip]$/.test(key));
  return IS_MAC && movesByWords && isIn('input, textarea, .cm-editor');
}

/** Such as `F10`, `Shift+F11` or `Mod+Enter`. It works in the editor and the terminal too. */
export function useShortcut(keys: string | undefined, action: (() => void) | undefined): void {
  const onKeyDown = (event: KeyboardEvent): void => {
    const pressed = [
      (event.ctrlKey || event.metaKey) && 'Mod',
      event.altKey && 'Alt',
      event.shiftKey && 'Shift',
      event.key?.length === 1 ? event.key.toLowerCase() : event.key,
    ];
    if (
      !action ||
      pressed.filter(Boolean).join('+') !== keys ||
      isForText(event) ||
      document.querySelector('[role=dialog]')
    )
      return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };
  useWindowEvent('keydown', onKeyDown, { capture: true });
}

export interface Command {
  label: string;
  keys?: string;
  run(): void;
}

/** What the command palette offers right now. */
export const COMMANDS = new Set<Command>();

/** Offers an action in the command palette, for as long as there is one, and on its keys. */
export function useCommand(label: string, action: (() => void) | undefined, keys?: string): void {
  useShortcut(keys, action);
  const run = useEffectEvent(() => action?.());
  const isOffered = action !== undefined;
  useEffect(() => {
    const command = { label, keys, run: () => run() };
    if (isOffered) COMMANDS.add(command);
    return () => void COMMANDS.delete(command);
  }, [label, keys, isOffered]);
}

/** As they are printed on the keyboard. */
export function describeKeys(keys: string): string {
  return keys
    .replace('Mod', MODIFIER)
    .replace(/\b[a-z]$/, (letter) => letter.toUpperCase())
    .replace('ArrowLeft', '←')
    .replace('ArrowRight', '→');
}
