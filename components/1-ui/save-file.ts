/** Hands content to the browser's downloads. With no type, no browser would open it as a page. */
export function saveFile(name: string | undefined, content: Blob): void {
  const href = URL.createObjectURL(content.slice(0, content.size, 'application/octet-stream'));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
