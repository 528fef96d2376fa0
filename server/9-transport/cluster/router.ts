import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { resolvesWithin } from '@/server/1-core/async';
import { SessionMoved, Stopping } from '@/server/1-core/errors';
import type { Cluster, Lease, Peer } from '@/server/2-store/cluster';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';
import { writeError } from '../http/errors';
import { forwardRequest, forwardUpgrade, hopsOf } from './forward';
import { askPeers } from './peers';

/** At shutdown, how long commands that are under way get to finish and be stored. */
const DRAIN_MS = 5000;
/** A request waits this long for a dead server's lease to run out. */
const WAIT_MS = 15_000;
const RETRY_MS = 50;
const MAX_HOPS = 4;
/** A socket's handshake is several requests, and all must reach the same server. */
const LINGER_MS = 5000;
/** A server that has just joined may be missing from the list of peers for this long. */
const NEWCOMER_MS = 2000;
/** Servers notice that the database has gone, or is back, up to this far apart. */
const CUT_OFF_MS = 2000;

const NAMES_SESSION =
  /^\/api\/sessions\/(\w{1,64})(?:[/?]|$)|^\/api\/attached\/(\w{1,64})-|^\/socket\.io\/.*[?&]session=(\w{1,64})(?:&|$)/;
const ASKS_TO_SPREAD = /^\/api\/sessions\?(.*&)?spread=/;
const PROBE = /^\/api\/(health|ready)\b/;

/** A request or a socket, and the two things that can be done with it. */
interface Exchange {
  request: IncomingMessage;
  /** It closes when the exchange is over. */
  carrier: ServerResponse | Duplex;
  serve(): void;
  forward(url: string, signal: AbortSignal): Promise<boolean>;
}

/** Gives each request and socket to the server that has its session: this one, or another. */
export class Router {
  isLeaving = false;
  /** Since when another server has had the database, and this one has not. */
  private aloneSince = Infinity;
  private hasLeft = false;
  private url?: string;
  private readonly forwarded = new Set<{ peer: string; since: number; cut: AbortController }>();
  /** By their session, the requests that may be changing something, here or through here. */
  private readonly writes = new Map<Promise<unknown>, string | undefined>();
  private readonly sockets = new Set<Duplex>();
  private readonly lingering = new Map<Lease, NodeJS.Timeout>();
  private turn = 0;
  private isProbing = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly local: Server,
  ) {
    cluster.report(() => ({ url: this.url, isLeaving: this.isLeaving }));
    cluster.onBeat(() => (cluster.isInTouch ? this.cutDeadPeers() : void this.checkIfCutOff()));
  }

  get isCutOff(): boolean {
    return performance.now() - this.aloneSince > CUT_OFF_MS;
  }

  /** From now on, the others pass requests to this address. */
  async join(url?: string): Promise<void> {
    this.url = url;
    await this.cluster.takeTurn();
  }

  readonly request = (request: IncomingMessage, response: ServerResponse): void => {
    this.route({
      request,
      carrier: response,
      serve: () => this.local.emit('request', request, response),
      forward: (url, signal) => forwardRequest(url, request, response, signal),
    }).catch((error: unknown) => writeError(response, error));
  };

  readonly upgrade = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    this.sockets.add(socket);
    socket.on('error', () => {}).once('close', () => this.sockets.delete(socket));
    this.route({
      request,
      carrier: socket,
      serve: () => this.local.emit('upgrade', request, socket, head),
      forward: (url, signal) => forwardUpgrade(url, request, socket, head, signal),
    }).catch(() => socket.destroy());
  };

  /** Lets commands finish, hands each session over as soon as it is idle, and passes on what still comes. */
  async leave(sessions: Sessions): Promise<void> {
    this.isLeaving = true;
    const { cluster } = this;
    const whenIdle = (): Promise<unknown> =>
      Promise.all(sessions.inMemory.map(({ live }) => live.whenIdle()));
    if (!cluster.isShared) return void (await resolvesWithin(whenIdle(), DRAIN_MS));

    for (const lease of this.lingering.keys()) this.release(lease);
    const writes = [...this.writes];
    const handOver = async (session: Session): Promise<void> => {
      const own = writes.flatMap(([write, id]) => (id === session.id ? write : []));
      await resolvesWithin(
        Promise.all(own).then(() => session.live.whenIdle()),
        DRAIN_MS,
      );
      await sessions.handOver(session);
    };
    await Promise.all([cluster.takeTurn().catch(() => {}), ...sessions.inMemory.map(handOver)]);
    // Those that waited for a handover are passed on first.
    await resolvesWithin(Promise.all(this.writes.keys()), DRAIN_MS);
    this.hasLeft = true;
    await resolvesWithin(Promise.all(this.writes.keys()), DRAIN_MS);
    for (const { cut } of this.forwarded) cut.abort();
  }

  private async route(exchange: Exchange): Promise<void> {
    const { request, carrier } = exchange;
    const { method, url = '' } = request;
    if (this.isLeaving && (!this.cluster.isShared || PROBE.test(url))) throw new Stopping();
    if (!this.cluster.isShared) return exchange.serve();

    const session = NAMES_SESSION.exec(url)?.slice(1).find(Boolean);
    const ended = new Promise((resolve) => carrier.once('close', resolve));
    if (method !== 'GET') void ended.then(() => this.writes.delete(ended));

    const deadline = performance.now() + WAIT_MS;
    for (;;) {
      if (this.hasLeft) throw new Stopping();
      const target = session ? await this.placeOf(session) : this.anyPlace(request);
      const isLease = typeof target === 'object' && 'epoch' in target;
      if (isLease) void ended.then(() => this.linger(target));
      if (carrier.destroyed) return;
      if (method !== 'GET') this.writes.set(ended, session);
      if (isLease || target === 'here') return exchange.serve();
      if (target && (await this.forward(exchange, target))) return;
      if (performance.now() > deadline) throw new SessionMoved();
      await sleep(RETRY_MS);
    }
  }

  /** This server's lease, the server to pass it to, or nothing yet. */
  private async placeOf(session: string): Promise<Lease | Peer | undefined> {
    const { cluster } = this;
    const holder = await cluster.holderOf(session);
    // After a freeze, what this server believes that it holds may be another's.
    if (!cluster.isInTouch) return undefined;
    if (holder && holder.id !== cluster.serverId) return holder;
    if (!this.isLeaving) return cluster.lease(session);
    return holder ? undefined : this.successor();
  }

  private anyPlace(request: IncomingMessage): Peer | 'here' {
    if (this.isLeaving) return this.successor();
    if (hopsOf(request) || !ASKS_TO_SPREAD.test(request.url ?? '')) return 'here';
    const { available } = this;
    return available[this.turn++ % (available.length + 1)] ?? 'here';
  }

  private get available(): Peer[] {
    return this.cluster.peers.filter(({ url, isLeaving }) => url && !isLeaving);
  }

  private successor(): Peer {
    const { available } = this;
    const peer = available[this.turn++ % available.length];
    if (peer) return peer;
    throw new Stopping();
  }

  private async forward({ request, forward }: Exchange, { id, url }: Peer): Promise<boolean> {
    // A server that was started again has the address of its dead self.
    if (!url || url === this.url || hopsOf(request) >= MAX_HOPS) return false;
    const entry = { peer: id, since: performance.now(), cut: new AbortController() };
    this.forwarded.add(entry);
    return forward(url, entry.cut.signal).finally(() => this.forwarded.delete(entry));
  }

  private linger(lease: Lease): void {
    const delayMs = this.isLeaving ? 0 : LINGER_MS;
    this.lingering.set(lease, setTimeout(() => this.release(lease), delayMs).unref());
  }

  private release(lease: Lease): void {
    clearTimeout(this.lingering.get(lease));
    this.lingering.delete(lease);
    void lease.release();
  }

  /** A frozen server closes nothing by itself. */
  private cutDeadPeers(): void {
    this.aloneSince = Infinity;
    const live = new Set(this.cluster.peers.map(({ id }) => id));
    for (const { peer, since, cut } of this.forwarded)
      if (!live.has(peer) && performance.now() - since > NEWCOMER_MS) cut.abort();
  }

  /** If it is, the others are about to take its sessions, and its pages should go to them. */
  private async checkIfCutOff(): Promise<void> {
    if (this.isProbing) return;
    this.isProbing = true;
    const healthy = await askPeers(this.cluster, '/api/health');
    await healthy?.body?.cancel().catch(() => {});
    this.isProbing = false;
    const now = performance.now();
    this.aloneSince =
      healthy && !this.cluster.isInTouch ? Math.min(this.aloneSince, now) : Infinity;
    if (this.isCutOff) for (const socket of this.sockets) socket.destroy();
  }
}
