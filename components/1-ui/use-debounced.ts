import { useEffect, useState } from 'react';

const SETTLE_MS = 150;

/** The value, once it has stopped changing: for a request that should not follow each key. */
export function useDebounced<T>(value: T, ms = SETTLE_MS): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
