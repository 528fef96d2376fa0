import type { ServerMessage } from '@/lib/contract/protocol';
import { fold } from '@/lib/history/session-state';
import type { PageState } from './state';

/** What a message from the server changes in the page's state. */
export function applyMessage(page: PageState, message: ServerMessage): Partial<PageState> {
  switch (message.type) {
    case 'welcome': {
      const { you, role, isInCharge, server } = message;
      return { you, role, isInCharge, server, isOffline: false, cursors: {} };
    }
    case 'events':
      return {
        events: page.events.concat(message.events),
        state: message.events.reduce(fold, page.state),
        ...(message.events.some(({ type }) => type === 'debugger') && { movedLast: 'pdb' }),
      };
    case 'snapshot':
      return { state: message.state, events: message.events, past: undefined, loaded: true };
    case 'people':
      return { present: message.people };
    case 'cursor':
      return { cursors: { ...page.cursors, [message.actor.id]: message } };
    case 'live': {
      // Times are moved to this browser's clock, which may be far from the server's.
      const activities = message.live.activities.map((activity) => ({
        ...activity,
        startedAt: activity.startedAt - message.now + Date.now(),
      }));
      return { live: { ...message.live, activities } };
    }
    case 'closed':
      return { refusal: message.reason };
    default:
      // Zustand notifies nobody of an unchanged state, and terminal output comes fast.
      return page;
  }
}
