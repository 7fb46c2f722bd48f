import { InvalidArgumentError, Option, type Command } from 'commander';
import { decode, type DecodeOptions } from '../../api/index.ts';
import { CODECS } from '../../codecs/index.ts';
import { InputError } from '../../model/errors.ts';
import { portNumber } from '../../model/parsing/schemas.ts';
import { printableJson } from '../../report/printable.ts';
import { Terminal } from '../../report/terminal.ts';
import { accumulating, asNames } from '../arguments.ts';
import { PAYLOADS_FLAG, type Host } from '../command.ts';
import { linesOf, print } from '../output.ts';

type Naming = [key: string, name: string];

interface DecodeFlags extends Pick<DecodeOptions, 'codec' | 'plugin' | 'payloads'> {
  readonly pcap?: string;
  readonly port?: number[];
  readonly name?: Naming[];
  readonly dialer?: string;
  readonly listener?: string;
}

function asPorts(typed: string): number[] {
  return asNames(typed).map((item) => portNumber.safeParse(item).data ?? invalid('a port from 1 to 65535'));
}

function asNamings(typed: string): Naming[] {
  return asNames(typed).map((item) => {
    const [, key, name] = /^(.+?)\s*=\s*(.+)$/.exec(item) ?? [];
    return key && name ? [key, name] : invalid('ADDRESS=NAME, such as 10.0.0.1=n1');
  });
}

function invalid(expected: string): never {
  throw new InvalidArgumentError(`expected ${expected}`);
}

function optionsOf({ pcap, port, name = [], dialer, listener, ...common }: DecodeFlags): DecodeOptions {
  if (pcap !== undefined) return { ...common, pcap, ports: port, names: Object.fromEntries(name) };
  if (dialer !== undefined && listener !== undefined) return { ...common, dialer, listener };
  throw new InputError('name a capture with --pcap, or one connection with both --dialer and --listener');
}

export function addDecodeCommand(program: Command, { signal }: Host): void {
  const forCaptures = (flags: string, description: string): Option =>
    new Option(flags, description).conflicts(['dialer', 'listener']);
  program
    .command('decode')
    .description('print the messages of a packet capture, or of one recorded connection, as trace records')
    .requiredOption('--codec <name>', CODECS.map(({ name }) => name).join(', '))
    .addOption(forCaptures('--pcap <file>', 'a pcap or pcapng file, or "-" for standard input'))
    .addOption(
      forCaptures('--port <ports>', 'read only connections on these ports').argParser(accumulating(asPorts)),
    )
    .addOption(forCaptures('--name <address=name>', 'what to call a node').argParser(accumulating(asNamings)))
    .option('--dialer <file>', 'every byte that the dialer wrote')
    .option('--listener <file>', 'every byte that the listener wrote')
    .option('--plugin <file>', 'a module that supplies the codec')
    .option(...PAYLOADS_FLAG)
    .option('--json', 'accepted for symmetry: the output is always JSON Lines')
    .action((flags: DecodeFlags) => {
      const records = decode({ ...optionsOf(flags), signal, logger: new Terminal(true).logger });
      return print(linesOf(records, printableJson));
    });
}
