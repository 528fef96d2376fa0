import type { Builder } from '@/server/3-sandbox/environments/builder';
import type { InstallPlan } from './plan';

const HAS_HEADERS = `
import os, sys, sysconfig
sys.exit(not os.path.exists(os.path.join(sysconfig.get_config_var("INCLUDEPY"), "Python.h")))`;
const COMPILERS = {
  c: { command: 'cc', packages: ['gcc', 'libc6-dev'] },
  'c++': { command: 'c++', packages: ['g++', 'make'] },
};

/** The Debian packages that the builder lacks for building extensions of `python`. */
export async function missingForCompiling(
  builder: Builder,
  python: string,
  languages: InstallPlan['compiles'],
): Promise<string[]> {
  const missing: string[] = [];
  for (const { command, packages } of languages.map((language) => COMPILERS[language]))
    if (!(await succeeds(builder, `command -v ${command}`))) missing.push(...packages);
  if (!(await succeeds(builder, [python, '-I', '-c', HAS_HEADERS]))) missing.push('python3-dev');
  return missing;
}

/** Only for a container, whose system is its own. False if that is read-only, or not Debian's kind. */
export async function addSystemPackages(
  builder: Builder,
  packages: string[],
  variables: Record<string, string>,
): Promise<boolean> {
  if (!(await succeeds(builder, '[ -w /usr ] && command -v apt-get'))) return false;
  builder.progress('Installing a compiler');
  const script = [
    'apt-get update -q',
    `apt-get install -qy --no-install-recommends ${packages.join(' ')}`,
    'apt-get clean',
    'rm -rf /var/lib/apt/lists/*',
  ];
  const { HTTP_PROXY: http_proxy = '', HTTPS_PROXY: https_proxy = '' } = variables;
  const env = { http_proxy, https_proxy, ...variables, DEBIAN_FRONTEND: 'noninteractive' };
  await builder.check('Installing a compiler', script.join(' && '), { env });
  return true;
}

async function succeeds(builder: Builder, command: string | string[]): Promise<boolean> {
  return (await builder.run(command, { isQuiet: true })).exitCode === 0;
}
