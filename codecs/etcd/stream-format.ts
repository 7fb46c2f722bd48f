import type { Rewrite } from '../codec.ts';
import type { ByteSource, Parser } from '../input.ts';
import type { FrameKind } from './describe.ts';
import { readSized, sized } from './framing.ts';
import { decodeMessage, MSG_HEARTBEAT, rewritten, type RaftMessage } from './raftpb.ts';

export interface StreamFrame {
  /** Absent for a link heartbeat, which keeps the stream open and never reaches Raft. */
  readonly raft?: { readonly message: RaftMessage; readonly kind: FrameKind };
  /** The frame's bytes as sent, outside their HTTP chunks. */
  readonly content: () => Buffer[];
  /** Called at delivery: other bytes to give the receiver, if it would not read `content` as intended. */
  readonly recode?: (rewrite?: Rewrite) => Buffer[] | undefined;
}

/** The frames of one stream. */
export interface StreamFormat {
  read(source: ByteSource): Parser<StreamFrame>;
}

/** The general stream: each frame is a length and a message, and stands alone. */
export const messageStream: StreamFormat = {
  *read(source) {
    const encoded = yield* readSized(source);
    const message = decodeMessage(encoded);
    const content = (): Buffer[] => sized(encoded);
    if (message.type === MSG_HEARTBEAT && message.from === 0n && message.to === 0n) return { content };
    return {
      raft: { message, kind: 'message' },
      content,
      recode: (rewrite) => rewrite && sized(rewritten(encoded, rewrite)),
    };
  },
};
