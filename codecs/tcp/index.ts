/** For traffic that cannot be read: whatever arrives at once is one message, which can be delayed or end its connection. */
import { frameOf, plainMessage, type Codec, type Decoder, type Side } from '../codec.ts';

function decoderOf(sender: Side, receiver: Side): Decoder {
  return {
    write: (bytes) => [frameOf(plainMessage('Bytes', sender, receiver, { bytes: bytes.length }), [bytes])],
    end: () => [],
  };
}

export const tcpCodec: Codec = {
  name: 'tcp',
  roles: 'hidden',
  nativeTypes: ['Bytes'],
  fieldNames: ['bytes'],
  dropModel: 'network',
  allowsOvertaking: false,
  open: () => ({ dialer: decoderOf('dialer', 'listener'), listener: decoderOf('listener', 'dialer') }),
};
