import type { ReactNode } from 'react';

// What a sandbox made is shown only in these two ways, in neither of which it can run a script.

/** As a data URL: in a tab of its own, an SVG from a blob URL would have this site's access. */
export function UntrustedImage({
  type,
  base64,
  alt,
}: {
  type: string;
  base64: string;
  alt: string;
}): ReactNode {
  return (
    <img
      src={`data:${type};base64,${base64}`}
      alt={alt}
      className="max-h-full min-h-0 max-w-full rounded-md border bg-white object-contain"
    />
  );
}

const LOADS_NOTHING = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"><base target="_blank">`;

/** The empty `sandbox` allows no script, form or new window. */
export function UntrustedPage({ html, title }: { html: string; title: string }): ReactNode {
  return (
    <iframe
      sandbox=""
      title={title}
      srcDoc={`<!doctype html>${LOADS_NOTHING}${html}`}
      className="min-h-40 w-full flex-1 bg-white scheme-light"
    />
  );
}
