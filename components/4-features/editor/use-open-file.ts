import { useMemo } from 'react';
import { firstFile } from '@/lib/files/first-file';
import { usePage } from '@/components/2-state/context';
import { useFiles } from '@/components/2-state/session-queries';

// Up to this many files, a session needs none of what helps to find one's way.
const FEW_FILES = 12;

export function useIsProject(): boolean {
  return (useFiles().value?.length ?? 0) > FEW_FILES;
}

/** The file that the editor shows: the one last opened, or else the likeliest place to start. */
export function useOpenFile() {
  const { value: files, loading, problem } = useFiles();
  const chosen = usePage(({ place }) => place?.path);
  const { run, task } = usePage(({ state }) => state.setup);
  const found = useMemo(() => {
    const path = chosen ?? firstFile(files ?? [], { run, task });
    return { path, exists: files?.some((file) => file.path === path) ?? false };
  }, [chosen, files, run, task]);
  return { ...found, loading, problem };
}
