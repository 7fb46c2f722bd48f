import Docker from 'dockerode';
import { expect, onTestFinished, test, vi } from 'vitest';
import { execUnlessDown } from '../../../runtime/docker/engine/exec.ts';
import { needRuntime } from '../../support/needs.ts';

/** An open connection to the engine would keep the command from ever ending. */
const openSockets = () => process.getActiveResourcesInfo().filter((kind) => kind === 'PipeWrap').length;

async function idleContainer(context) {
  const Image = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const docker = new Docker();
  const container = await docker.createContainer({
    Image,
    Cmd: ['sleep', '300'],
    HostConfig: { NetworkMode: 'none' },
  });
  onTestFinished(() => container.remove({ force: true }));
  await container.start();
  return { docker, container };
}

test('a command only fails if its container is killed just before it starts', async (context) => {
  const socketsBefore = openSockets();
  const { docker, container } = await idleContainer(context);
  const start = vi.spyOn(Docker.Exec.prototype, 'start').mockImplementationOnce(async function (options) {
    start.mockRestore();
    await container.kill();
    await container.wait();
    return this.start(options);
  });

  const onLine = vi.fn();
  const status = await execUnlessDown(docker, container.id, ['true'], onLine, context.signal);
  expect(status).toBe(1);
  expect(onLine).toHaveBeenLastCalledWith('the container is stopped or paused');
  await expect.poll(openSockets, { timeout: 10_000 }).toBeLessThanOrEqual(socketsBefore);
});

test('a missing program is not put down to a fault', async (context) => {
  const { docker, container } = await idleContainer(context);
  const lines = [];
  const onLine = (line) => lines.push(line);
  expect(await execUnlessDown(docker, container.id, ['no-such-program'], onLine, context.signal)).toBe(126);
  expect(lines.join()).toContain('executable file not found');
});
