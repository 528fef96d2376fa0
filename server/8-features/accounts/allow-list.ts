import { Refusal } from '@/lib/refusal';
import { shorten } from '@/lib/text';
import { Forbidden } from '@/server/1-core/errors';

const VARIABLES = {
  git: 'SIDESTEP_ALLOWED_GIT_URLS',
  model: 'SIDESTEP_ALLOWED_MODEL_URLS',
  image: 'SIDESTEP_ALLOWED_IMAGES',
} as const;
type Kind = keyof typeof VARIABLES;

/** What an account may have the server call or pull. The host may name anything. */
export class AllowList {
  private readonly entries: Record<Kind, string[]>;

  constructor(variable: (name: string) => string | undefined) {
    const listOf = (kind: Kind): string[] => variable(VARIABLES[kind])?.match(/[^\s,]+/g) ?? [];
    this.entries = { git: listOf('git'), model: listOf('model'), image: listOf('image') };
    for (const kind of ['git', 'model'] as const)
      for (const entry of this.entries[kind])
        if (!partsOf(entry))
          throw new Refusal(
            `${VARIABLES[kind]} must list addresses like https://example.org/team; not "${entry}".`,
          );
  }

  allows(kind: Kind, wanted: string): boolean {
    return this.entries[kind].some((entry) =>
      kind === 'image' ? isImageOf(entry, wanted) : isBelow(entry, wanted),
    );
  }

  check(kind: Kind, wanted: string): void {
    if (this.allows(kind, wanted)) return;
    const what = {
      git: 'repositories below',
      model: "model servers, besides the providers' own, below",
      image: 'images',
    }[kind];
    const allowed = this.entries[kind].join(', ') || '(none yet)';
    // An address may have a password in it, so it is not repeated.
    const refused = kind === 'image' ? `The image ${shorten(wanted, 200)}` : 'That address';
    throw new Forbidden(
      `${refused} is not on the host's list. An account may name these ${what}: ${allowed}. The host can add to ${VARIABLES[kind]}.`,
    );
  }
}

/** The scheme, the host with its port, and the path's parts. Undefined for a path or a `file:` URL. */
function partsOf(address: string): string[] | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  // A server might take these for a way out of the folder that is allowed.
  const mayEscape = /\\|%(2f|5c|2e)|\.\.;/i.test(address);
  if (!url?.hostname || mayEscape || !/^(https?|ssh|git):$/.test(url.protocol)) return undefined;
  return [url.protocol, url.host.toLowerCase(), ...url.pathname.split('/').filter(Boolean)];
}

function isBelow(entry: string, address: string): boolean {
  const parts = partsOf(address);
  return !!parts && !!partsOf(entry)?.every((part, at) => part === parts[at]);
}

/** An entry is a name, with any tag if it has none, or a start followed by "*". */
function isImageOf(entry: string, image: string): boolean {
  if (entry.endsWith('*')) return image.startsWith(entry.slice(0, -1));
  return image === entry || image.replace(/(:[\w.-]+)?(@sha256:\w+)?$/, '') === entry;
}
