/** What a builder starts from. */
export interface BuilderBase {
  /** By default, the server's own. */
  image?: string;
  /** A Python in the image, or on the server's machine for back ends that have none. */
  interpreter?: string;
  network?: boolean;
  /** Folders of the image, besides the project, that it changes. On Kubernetes the rest is read-only. */
  changes?: string[];
  /** The id of an environment to start from, for back ends that do not keep one as an image. */
  after?: string;
}

/** JSON that holds all that the step's result depends on. */
export interface RecipeStep {
  kind: string;
  /** The first step's names the environment in a list. */
  title?: string;
}

/** How an environment is made, as plain data. It is stored, so that a pruned one can be made again. */
export interface Recipe extends BuilderBase {
  steps: RecipeStep[];
}

/** What must be fetched before a sandbox can start. */
export interface Dependencies {
  image?: string;
  requirements?: string[];
  recipe?: Recipe;
}

/** What a sandbox needs beyond the server's own. Only the host can set it, by a puzzle or an install. */
export interface Environment extends Dependencies {
  env?: Record<string, string>;
  setup?: string[];
  /** The files of `.git` in a session from a repository, each with the hashes of its stored parts. */
  history?: { path: string; parts: string[] }[];
  /** The revision whose files the recipe was given, if not the first. */
  madeFrom?: string;
}
