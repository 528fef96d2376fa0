import { FILE_LIMITS } from '@/lib/files/limits';
import {
  isSkippedFolder,
  selectFiles,
  withoutTopFolder,
  type FoundFile,
} from '@/lib/files/selection';
import { isInstallable } from '@/lib/projects';
import { formatBytes, plural } from '@/lib/text';

/** Files that are ready to be sent. Skipped files are never uploaded, unless it is in a zip. */
export interface Upload {
  /** The name of the folder or the zip. */
  folder?: string;
  summary: string;
  leftOut: string[];
  /** A zip, or files by path. */
  content: File | Named[];
  mayBeInstallable: boolean;
}

type Named = readonly [path: string, file: File];

export async function prepareUpload(named: Named[]): Promise<Upload> {
  const [[firstPath, only] = ['', undefined]] = named;
  if (!only) throw new Error('There are no files in that.');
  if (named.length === 1 && /\.zip$/i.test(firstPath)) {
    if (only.size > FILE_LIMITS.totalBytes)
      throw new Error(
        `That zip is ${formatBytes(only.size)}, and a session holds ${formatBytes(FILE_LIMITS.totalBytes)} at most.`,
      );
    return {
      folder: only.name.slice(0, -4),
      summary: `A zip of ${formatBytes(only.size)}`,
      leftOut: [],
      content: only,
      mayBeInstallable: true,
    };
  }
  if (named.length === 1 && /\.(tar|gz|tgz|bz2|xz|7z|rar)$/i.test(firstPath))
    throw new Error('Only a zip can be opened as it is. Unpack this archive, and give its folder.');

  const all = named.map(([path, file]): FoundFile & { file: File } => ({
    path: path.normalize(),
    size: file.size,
    file,
    read: async () => new Uint8Array(await file.arrayBuffer()),
  }));
  const { found, folder } = withoutTopFolder(all);
  const { files, leftOut } = await selectFiles(found);
  const size = formatBytes(files.reduce((sum, file) => sum + file.size, 0));
  return {
    folder,
    summary: `${plural(files.length, 'file')}, ${size}`,
    leftOut,
    content: files.map(({ path, file }) => [path, file]),
    mayBeInstallable: isInstallable(files.map(({ path }) => path)),
  };
}

export function chosenFiles(list: FileList | null): Named[] {
  return [...(list ?? [])].map((file) => [file.webkitRelativePath || file.name, file]);
}

export async function droppedFiles({ items, files }: DataTransfer): Promise<Named[]> {
  // The items are gone once the event has been handled, so their entries are taken first.
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(walk))).flat() : chosenFiles(files);
}

async function walk(entry: FileSystemEntry): Promise<Named[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [[entry.fullPath.slice(1), file]];
  }
  const found: Named[][] = [];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  while (!isSkippedFolder(entry.name)) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (!batch.length) break;
    found.push(...(await Promise.all(batch.map(walk))));
  }
  return found.flat();
}

/** A single dropped file that is not code is taken as a session to import. The server finds its format. */
export function droppedSessionFile({ files, items }: DataTransfer): File | undefined {
  const [file, another] = files;
  const isFolder = items[0]?.webkitGetAsEntry()?.isDirectory;
  return another || isFolder || /\.(py|ipynb|zip)$/i.test(file?.name ?? '') ? undefined : file;
}
