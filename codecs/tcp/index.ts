/** For traffic that cannot be read: whatever arrives at once is one message, which can be delayed or end its connection. */
import type { Codec, Decoder, Side } from '../codec.ts';

function decoderOf(sender: Side, receiver: Side): Decoder {
  const message = {
    class: 'other',
    type: 'Bytes',
    group: '',
    sender,
    receiver,
    rejected: false,
    entries: [],
  } as const;
  return {
    write: (bytes) => [
      {
        kind: 'message',
        size: bytes.length,
        message: { ...message, fields: { bytes: bytes.length } },
        deliver: () => ({ forward: [bytes] }),
        drop: () => ({ close: true }),
      },
    ],
    end: () => [],
  };
}

export const tcpCodec: Codec = {
  name: 'tcp',
  nativeTypes: ['Bytes'],
  fieldNames: ['bytes'],
  dropModel: 'network',
  allowsOvertaking: false,
  open: () => ({ dialer: decoderOf('dialer', 'listener'), listener: decoderOf('listener', 'dialer') }),
};
