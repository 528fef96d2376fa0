import type { AdiPosition, AdiView } from '@/lib/adi/results';
import type { ToolContext } from '../../tools/tool';
import type { Reader } from '../reader';
import type { Recording } from '../recording';

export interface CommandContext extends ToolContext {
  recording: Recording;
  reader: Reader;
  /** The actor's own, in this recording. */
  position: AdiPosition;
}

export interface Answer {
  ok?: boolean;
  text: string;
  data: AdiView;
  /** A smaller `data`, for the history. */
  logged?: AdiView;
  position?: Partial<AdiPosition>;
}
