/** The file server. It lasts for one run of a cluster, and ends with its input, however the command ends. */
import { messageOf } from '../../../model/errors.ts';
import { getOrInsert } from '../../../model/maps.ts';
import { fileMatcher, type FileEvent } from '../../../model/sequence/file.ts';
import type { FileObserver } from '../../runtime.ts';
import { connect, type ServerApi } from './calls.ts';
import { MemberFiles } from './member-files.ts';

const members = new Map<string, MemberFiles>();
let matchers: ((event: FileEvent) => boolean)[] = [];
let mounting: Promise<unknown> = Promise.resolve();
let ending: Promise<unknown> | undefined;

const api: ServerApi = {
  async mount(folders) {
    const mounts = folders.map((folder) => filesOf(folder.node).mount(folder));
    await (mounting = Promise.allSettled(mounts));
    await Promise.all(mounts);
  },
  unmount,
  watch(matches) {
    matchers = matches.map(fileMatcher);
  },
  syncAll: () => members.forEach((files) => files.syncAll()),
  freeze: (node) => filesOf(node).freeze(),
  lose: (node, seed) => filesOf(node).lose(seed ?? undefined),
};

const command = connect<FileObserver>(api, process.stdin, process.stdout);
const observer: FileObserver = {
  reach: (event) => command.reach(event),
  onActivity: (activity) => void command.onActivity.asEvent(activity),
};

function filesOf(node: string): MemberFiles {
  const isWatched = (event: FileEvent): boolean => matchers.some((matches) => matches(event));
  return getOrInsert(members, node, () => new MemberFiles(node, observer, isWatched));
}

function complain(error: unknown): void {
  process.stderr.write(`${messageOf(error)}\n`);
}

async function unmount(): Promise<void> {
  await mounting;
  await Promise.all([...members.values()].map((files) => files.unmount().catch(complain)));
}

function end(): void {
  // An ordinary exit would wait for the threads that read the device.
  ending ??= unmount().then(() => process.kill(process.pid, 'SIGKILL'));
}

process.stdin.on('end', end);
for (const output of [process.stdout, process.stderr]) output.on('error', end);
process.on('SIGTERM', end);
process.on('uncaughtException', (error) => {
  complain(error);
  end();
});
