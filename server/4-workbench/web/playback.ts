import type { HttpRequest } from '@/lib/contract/web';
import { Refusal } from '@/lib/refusal';
import type { EventLog } from '../event-log';

const MAX_EARLIER_REQUESTS = 100;

/** The request that was answered at a step, after those that the same run had answered before. */
export async function requestsUpTo(log: EventLog, step: number): Promise<HttpRequest[]> {
  const requests: HttpRequest[] = [];
  for (let at: number | undefined = step; at && requests.length <= MAX_EARLIER_REQUESTS;) {
    const event = await log.eventAt(at);
    if (event.type !== 'response') throw new Refusal(`Step ${at} is no answer to a request.`);
    requests.unshift(event.request);
    at = event.after;
  }
  return requests;
}
