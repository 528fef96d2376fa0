export const HEAT_LEVELS = [1, 2, 3, 4, 5];

/** By the score alone. Relative to the others, a close second would look cleared. */
export function heatLevel(score: number): number {
  return Math.max(1, Math.ceil(score * HEAT_LEVELS.length));
}

export function heatColour(level: number): string {
  return `color-mix(in srgb, #f2541b ${level * 9}%, transparent)`;
}
