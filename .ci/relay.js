// Joins each connection to FROM with a new one to TO. Each is a socket's path or HOST:PORT.
// It prints the port that it listens on.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [from, to] = process.argv.slice(2).map((address) => {
  const [host, port] = address.split(':');
  return port ? { host, port: Number(port) } : { path: address };
});

const server = createServer({ noDelay: true }, (near) => {
  const far = connect({ ...to, noDelay: true });
  pipeline(near, far, near, () => [near, far].forEach((socket) => socket.destroy()));
});
server.listen(from, () => console.log(String(server.address().port)));
