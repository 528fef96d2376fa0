const TYPES: Record<string, string> = {
  avif: 'image/avif',
  bmp: 'image/bmp',
  gif: 'image/gif',
  ico: 'image/x-icon',
  jpeg: 'image/jpeg',
  jpg: 'image/jpeg',
  png: 'image/png',
  svg: 'image/svg+xml',
  webp: 'image/webp',
};

/** The media type of a file that a browser can show as an image, going by its name. */
export function imageTypeOf(path: string): string | undefined {
  const extension = /\.(\w{3,4})$/.exec(path)?.[1]?.toLowerCase();
  return extension && TYPES[extension];
}

export function isImageType(type: string): boolean {
  return Object.values(TYPES).includes(type);
}
