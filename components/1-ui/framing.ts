/** Whether another page shows this one in a frame. */
export function isEmbedded(): boolean {
  return window.top !== window;
}

/**
 * Runs first. In a frame, the page gets empty storage of its own. So the page around it can never
 * steer a click made with the host's or a member's access, and blocked storage is no obstacle.
 */
export const FRAMING_SCRIPT = `if (top !== window) for (const name of ['localStorage', 'sessionStorage']) {
  const items = new Map();
  Object.defineProperty(window, name, { value: {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, String(value)),
    removeItem: (key) => void items.delete(key),
  } });
}`;
