import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Figure } from '@/lib/contract/outputs';
import { imageTypeOf } from '@/lib/files/images';
import { baseName } from '@/lib/files/paths';
import { IconButton } from '@/components/1-ui/button';
import { Pending } from '@/components/1-ui/notice';
import { saveFile } from '@/components/1-ui/save-file';
import { UntrustedImage } from '@/components/1-ui/untrusted';
import { useClient } from '@/components/2-state/context';
import type { PageClient } from '@/components/2-state/page-client';
import { IMMUTABLE, useLoaded } from '@/components/2-state/queries';

interface StoredFile {
  revision: string;
  path: string;
}

export function isPage(path: string): boolean {
  return /\.html?$/i.test(path);
}

export async function downloadFile(
  client: PageClient,
  { revision, path }: StoredFile,
): Promise<void> {
  saveFile(baseName(path), await client.readFile(revision, path));
}

export function DownloadButton(file: StoredFile): ReactNode {
  const client = useClient();
  return (
    <IconButton
      icon={Download}
      label={`Download ${baseName(file.path)}`}
      task={() => downloadFile(client, file)}
      className="text-muted"
    />
  );
}

function base64Of(content: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ''));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(content);
  });
}

export function StoredImage({
  revision,
  path,
  alt = path,
}: StoredFile & { alt?: string }): ReactNode {
  const client = useClient();
  const { value, problem } = useLoaded({
    queryKey: [client.id, 'image', revision, path],
    queryFn: async () => base64Of(await client.readFile(revision, path)),
    ...IMMUTABLE,
  });
  if (value === undefined) return <Pending problem={problem} />;
  return <UntrustedImage type={imageTypeOf(path) ?? ''} base64={value} alt={alt} />;
}

export function FigureView({
  figure,
  className,
}: {
  figure: Figure;
  className?: string;
}): ReactNode {
  const name = baseName(figure.path).replace(/^figure-(\d+).*/, 'Figure $1');
  return (
    <figure className={`flex max-w-full items-start gap-0.5 ${className ?? ''}`}>
      <div className="flex h-full min-w-0 items-start">
        <StoredImage {...figure} alt={figure.title ? `${name}: ${figure.title}` : name} />
      </div>
      <DownloadButton {...figure} />
    </figure>
  );
}
