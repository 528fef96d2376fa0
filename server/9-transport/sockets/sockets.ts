import type { Server as HttpServer } from 'node:http';
import { Server, type Socket } from 'socket.io';
import { VISITORS } from '@/lib/actors';
import { PROTOCOL_VERSION } from '@/lib/contract/constants';
import {
  clientMessage,
  handshake,
  type Acknowledgement,
  type ServerInfo,
} from '@/lib/contract/protocol';
import { FILE_LIMITS } from '@/lib/files/limits';
import { Refusal } from '@/lib/refusal';
import { parseOrThrow, SessionMoved, Unavailable } from '@/server/1-core/errors';
import { grantsOf, sessionOfGrant } from '@/server/1-core/grants';
import { isInCharge, type Principal } from '@/server/1-core/principal';
import type { Session } from '@/server/7-session/session';
import type { Access } from '@/server/8-features/access/access';
import { Unauthorized, type Authenticator } from '@/server/8-features/access/authenticator';
import type { FailureLimiter } from '@/server/8-features/access/failure-limiter';
import type { RateLimiter } from '@/server/8-features/access/rate-limiter';
import type { Policies } from '@/server/8-features/classroom/policy';
import { classify } from '../http/errors';
import type { OriginCheck } from '../http/origins';
import { Connection } from './connection';
import { limitHandshakes } from './handshake-limit';
import { Outbox } from './outbox';

/** Refusing these would lose typing, or stall a terminal. */
const NOT_RATE_LIMITED = new Set(['draft-update', 'terminal-ack']);
const OUTDATED = 'Sidestep has been updated. Reload the page.';
const REMOVED = 'Its owner has removed you, or revoked the link that you came by.';
const SIGNED_OUT = 'You have been signed out, or your account no longer has a place here.';

interface SocketParts {
  info: ServerInfo;
  authenticator: Authenticator;
  access: Access;
  rateLimiter: RateLimiter;
  policies: Policies;
  failures: FailureLimiter;
  isClustered: boolean;
}

interface Admitted {
  principal: Principal;
  session: Session;
  token: string;
  after: number;
}

export function attachSockets(
  http: HttpServer,
  parts: SocketParts,
  check: OriginCheck,
  isStopping: () => boolean,
): Server {
  const io = new Server(http, {
    serveClient: false,
    maxHttpBufferSize: 2 * FILE_LIMITS.textBytes,
    // A lost network is noticed, by the page and by the server, within the sum of these. In a
    // cluster it may be a frozen server, whose sessions another is about to take.
    pingInterval: parts.isClustered ? 3000 : 10_000,
    pingTimeout: parts.isClustered ? 8000 : 15_000,
    allowRequest({ headers }, answer) {
      const refusal = isStopping() ? 'Sidestep is stopping.' : check(headers);
      answer(refusal, !refusal);
    },
  });
  limitHandshakes(io);
  io.use((socket, next) => {
    admit(parts.authenticator, socket.handshake.auth).then(
      (admitted) => {
        socket.data = admitted;
        next();
      },
      // A page takes a refusal as final, and tries again after a connection that merely closed.
      (error: unknown) => {
        // Only a socket whose address names its session is passed on to the server that has it.
        if (error instanceof SessionMoved && !socket.handshake.query.session)
          return next(new Error(OUTDATED));
        if (isStopping() || Unavailable.within(error)) return socket.conn.close();
        const { address } = socket.handshake;
        const refusal =
          error instanceof Unauthorized ? parts.failures.count(address, error) : error;
        next(new Error(classify(refusal).message));
      },
    );
  });
  io.on('connection', (socket) => serve(socket, socket.data as Admitted, parts));
  return io;
}

async function admit(authenticator: Authenticator, auth: unknown): Promise<Admitted> {
  const hello = parseOrThrow(handshake, auth, 'The handshake is wrong');
  if (hello.version !== PROTOCOL_VERSION) throw new Refusal(OUTDATED);
  const holder = await authenticator.principal(hello.token);
  const { principal, session } = await authenticator.enter(holder, hello.session);
  const isVisitor = hello.isEmbedded && principal.role === 'viewer' && !principal.hash;
  return {
    ...hello,
    principal: isVisitor ? { ...principal, actor: VISITORS } : principal,
    session,
  };
}

function serve(
  socket: Socket,
  { principal, session, after, token }: Admitted,
  { info, access, authenticator, policies, rateLimiter }: SocketParts,
): void {
  const outbox = new Outbox(socket);
  const { send } = outbox;
  const { actor: you, role } = principal;
  send({ type: 'welcome', you, role, isInCharge: isInCharge(principal), server: info });
  const connection = new Connection(session, principal, send, after, policies);

  const disconnect = (reason: string): void => {
    send({ type: 'closed', reason });
    close();
    outbox.after(() => socket.disconnect());
  };
  const onDeleted = (): void => disconnect('This session has been deleted.');
  const onMoved = (): void => {
    close();
    outbox.after(() => socket.conn.close());
  };
  const checkAgain = (changed: string | null): void => {
    if (![null, principal.sessionId, ...grantsOf(principal).map(sessionOfGrant)].includes(changed))
      return;
    access
      .identify(token)
      .then((holder) => holder && authenticator.inSession(holder, session.id))
      .then(
        (now) => {
          if (!now) disconnect(principal.accountId ? SIGNED_OUT : REMOVED);
          // The page reconnects by itself, under its new name or role.
          else if (now.role !== role || (now.hash && now.actor.name !== you.name))
            socket.conn.close();
        },
        () => socket.conn.close(),
      );
  };
  session.once('deleted', onDeleted).once('moved', onMoved);
  access.on('changed', checkAgain);
  if (access.changes !== principal.checkedAt) checkAgain(principal.sessionId);
  let isClosed = false;
  function close(): void {
    if (isClosed) return;
    isClosed = true;
    session.off('deleted', onDeleted).off('moved', onMoved);
    access.off('changed', checkAgain);
    connection.close();
  }
  if (session.hasMoved) onMoved();
  socket.on('disconnect', close);
  socket.on('message', async (message: unknown, acknowledge: unknown) => {
    if (isClosed) return;
    let reply: Acknowledgement;
    try {
      const parsed = clientMessage.safeParse(message).data;
      if (!NOT_RATE_LIMITED.has(parsed?.type ?? '')) rateLimiter.count(principal);
      reply = await connection.receive(
        parsed ?? parseOrThrow(clientMessage, message, 'That message is wrong'),
      );
    } catch (error) {
      reply = { error: classify(error).message };
    }
    if (typeof acknowledge === 'function') outbox.after(() => acknowledge(reply));
  });
}
