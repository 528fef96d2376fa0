import { setTimeout } from 'node:timers/promises';
import type { NewSessionLinks } from '@/lib/contract/api';
import type { SessionEvent } from '@/lib/contract/events';
import type { TestResult } from '@/lib/contract/test-results';
import { dataOf } from '@/server/4-workbench/debugger/outcome';

/** Calls the public routes, as a script outside the project would. */
export class ApiClient {
  constructor(
    readonly url: string,
    readonly token?: string,
  ) {}

  as(token?: string) {
    return new ApiClient(this.url, token);
  }

  async request(method: string, path: string, body?: object | string | Buffer) {
    const response = await fetch(`${this.url}/api${path}`, {
      method,
      headers: this.token ? { Authorization: `Bearer ${this.token}` } : {},
      body: Buffer.isBuffer(body)
        ? new Uint8Array(body)
        : typeof body === 'string' || body === undefined
          ? body
          : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('Content-Type')?.includes('json');
    return { status: response.status, body: isJson ? JSON.parse(text) : text || undefined };
  }

  /** The body of a request that must succeed. */
  async call(method: string, path: string, body?: object) {
    const response = await this.request(method, path, body);
    if (response.status >= 300)
      throw new Error(`${response.status}: ${response.body.error.message}`);
    return response.body;
  }

  /** One value from /api/metrics, by its name and labels. */
  async metric(name: string) {
    const response = await fetch(`${this.url}/api/metrics`, {
      headers: { Authorization: `Bearer ${this.token}` },
    });
    const line = (await response.text()).split('\n').find((each) => each.startsWith(`${name} `));
    return Number(line?.slice(name.length));
  }

  /** A new account, with its API token. */
  async account(name: string) {
    const { id, token, url: link } = await this.call('POST', '/accounts', { name });
    return Object.assign(this.as(token), { id, link });
  }

  /** The session that these links lead to, with their control token. */
  at(links: NewSessionLinks) {
    return new SessionClient(this.as(links.token), links);
  }

  async createSession(body: object) {
    return this.at(await this.call('POST', '/sessions', body));
  }

  /** A session with one script, or with the files given. */
  program(files: string | object, options = {}) {
    return this.createSession({
      files: typeof files === 'string' ? { 'main.py': files } : files,
      ...options,
    });
  }
}

export class SessionClient {
  readonly path;

  constructor(
    readonly api: ApiClient,
    readonly links: NewSessionLinks,
  ) {
    this.path = `/sessions/${links.id}`;
  }

  act(tool: string, args = {}) {
    return this.api.call('POST', `${this.path}/actions`, { tool, args });
  }

  /** Runs the commands in turn, and returns the last result. */
  async pdb(...commands: string[]) {
    let result;
    for (const command of commands) result = await this.act('pdb', { command });
    return result;
  }

  async adi(...commands: string[]) {
    let result;
    for (const command of commands) result = await this.act('adi', { command });
    return result;
  }

  /** Continues, and waits for the next stop or the end however long that takes. */
  async resume(command = 'continue') {
    const { step, text, data } = await this.pdb(command);
    if (data.state !== 'running') return { text, data };
    for (;;) {
      const { events } = await this.get(`/events?after=${step}`);
      const arrival = (events as SessionEvent[])
        .filter((each) => each.type === 'debugger')
        .find((each) => each.debugger.state !== 'running');
      if (arrival) return { text: `${text}\n${arrival.output}`, data: dataOf(arrival.debugger) };
      await setTimeout(20);
    }
  }

  /** Each test's outcome, by its id. */
  async outcomes(args = {}) {
    const tests: TestResult[] = (await this.act('eval', args)).data.tests;
    return Object.fromEntries(tests.map(({ id, outcome }) => [id, outcome]));
  }

  async read(path: string) {
    return (await this.act('view', { path })).data.content;
  }

  get(path = '') {
    return this.api.call('GET', this.path + path);
  }

  async export(format: string) {
    const headers = { Authorization: `Bearer ${this.api.token}` };
    const response = await fetch(`${this.api.url}/api${this.path}/export?format=${format}`, {
      headers,
    });
    if (!response.ok) throw new Error(await response.text());
    return Buffer.from(await response.arrayBuffer());
  }

  post(path: string, body = {}) {
    return this.api.call('POST', this.path + path, body);
  }

  /** The same session, with another token. */
  as(token?: string) {
    return new SessionClient(this.api.as(token), this.links);
  }

  /** The session that a fork, a rewind or an import answered with. */
  at(links: NewSessionLinks) {
    return this.api.at(links);
  }

  async events(type?: string) {
    const events = [];
    for (let more = true; more;) {
      const page = await this.get(`/events?after=${events.length}`);
      events.push(...page.events);
      more = page.more;
    }
    return events.filter((event) => !type || event.type === type);
  }

  /** The run of the outside agent that joined last. */
  async outsideRun() {
    return (await this.events('joined')).at(-1)?.run;
  }

  breakAgentsAt(...breakpoints: object[]) {
    return this.api.call('PUT', `${this.path}/agent-breakpoints`, { breakpoints });
  }

  async recording() {
    return (await this.events('recorded')).at(-1)?.recording;
  }

  async debuggerState() {
    return (await this.events('debugger')).at(-1)?.debugger;
  }
}
