import { onTestFinished } from 'vitest';
import { ApiClient } from './api-client';
import { startCable } from './cable';
import { createDatabase, useDatabase } from './postgres';
import { ProductionServer } from './production-server';
import { serverWith } from './test-server';

export const CLUSTER_KEY = 'the-key-that-the-servers-share';

/** Servers in this process that share a database, for this one test. They start together. */
export async function serversWith(count: number, env = {}, flags = {}) {
  const shared = {
    SIDESTEP_DATABASE_URL: await useDatabase(),
    SIDESTEP_HOST_KEY: CLUSTER_KEY,
    ...env,
  };
  const add = (more = {}) =>
    serverWith({ ...shared, ...more }, { allowUnsandboxed: true, ...flags });
  const servers = await Promise.all(Array.from({ length: count }, () => add()));
  return Object.assign(servers, { add, database: shared.SIDESTEP_DATABASE_URL });
}

/** The same session or account, with the same token, by way of another server. */
export function via({ host: { url } }, client) {
  const api = new ApiClient(url, (client.api ?? client).token);
  return client.api ? api.at({ ...client.links, token: api.token }) : api;
}

export const loadedOn = ({ host }) => host.metric('sidestep_sessions_loaded');

/** A database's URL that leads through a cable. */
export async function cableTo(database: string) {
  const cable = await startCable(database);
  const url = Object.assign(new URL(database), { port: new URL(cable.url).port }).href;
  return Object.assign(cable, { database: url });
}

/**
 * Real processes that share a database, each by a cable of its own, behind a load balancer with no
 * sticky routing. Like a real one, it passes over a server that has stopped answering.
 */
export async function startProcesses(count: number, env = {}, flags = ['--sandbox', 'process']) {
  const database = await createDatabase();
  const start = async () => {
    const cable = await cableTo(database.url);
    const own = { SIDESTEP_DATABASE_URL: cable.database, SIDESTEP_HOST_KEY: CLUSTER_KEY };
    const server = new ProductionServer(flags, { SIDESTEP_WARM_SANDBOXES: '0', ...own, ...env });
    return Object.assign(await server.start(), { cable, isServing: true });
  };
  const servers = await Promise.all(Array.from({ length: count }, start));
  let turn = 0;
  const balancer = await startCable(() => {
    const serving = servers.filter(({ isServing }) => isServing);
    return (serving[turn++ % serving.length] ?? servers[0])?.host.url ?? '';
  });
  return {
    servers,
    database: database.url,
    host: new ApiClient(balancer.url, CLUSTER_KEY),
    async dispose() {
      balancer.close();
      for (const { child } of servers) child.kill('SIGCONT');
      await Promise.all(servers.map((server) => server.dispose()));
      for (const { cable } of servers) cable.close();
      await database.remove();
    },
  };
}

export async function processesWith(count: number, env = {}) {
  const cluster = await startProcesses(count, env);
  onTestFinished(cluster.dispose, 60_000);
  return cluster;
}
