import { PassThrough, Writable } from 'node:stream';
import { Attach } from '@kubernetes/client-node';
import { answerOf, type Api } from './api';

/** A load balancer in front of the API server closes a connection that is silent for a few minutes. */
const PING_MS = 30_000;
const STDIN_CHANNEL = Buffer.from([0]);

export interface Attached {
  stdin: Writable;
  stdout: PassThrough;
  stderr: PassThrough;
  closed: Promise<void>;
}

/** The standard streams of a container. Closing its stdin closes all three. */
export async function attach(
  { config, namespace }: Api,
  pod: string,
  container: string,
): Promise<Attached> {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  // The client ends these when the process does, which is before the pod's status says why.
  const [output, errors] = [new PassThrough(), new PassThrough()];
  output.pipe(stdout, { end: false });
  errors.pipe(stderr, { end: false });
  // The client's own stdin would read a whole archive into memory, so it gets one that stays empty.
  const socket = await answerOf(
    new Attach(config).attach(namespace, pod, container, output, errors, new PassThrough(), false),
  );
  const stdin = new Writable({
    write: (chunk: Buffer, _encoding, done) =>
      socket.send(Buffer.concat([STDIN_CHANNEL, chunk]), done),
    destroy(error, done) {
      if (error) socket.terminate();
      else socket.close();
      done(error);
    },
  });
  const timer = setInterval(() => socket.ping(), PING_MS);
  const closed = new Promise<void>((resolve) =>
    socket.on('error', () => {}).once('close', () => resolve()),
  );
  return { stdin, stdout, stderr, closed: closed.finally(() => clearInterval(timer)) };
}
