/** The image of the proxy and the anchors: Node, nftables, strace and a few file tools. The agent is copied in at run time. */
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { pack } from 'tar-fs';
import type { Deployment } from '../../../deployment/deployment.ts';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import { execute, findProgram, requireProgram } from '../../host/programs.ts';
import type { StartOptions } from '../../runtime.ts';
import { ignoreStatus, NOT_FOUND } from '../engine/engine.ts';

/** The tag counts changes to the Dockerfiles below. */
export const TOOLS_IMAGE = 'conan-proxy-tools:3';

const FROM_REGISTRY =
  'FROM node:22-alpine\nRUN apk add --no-cache nftables coreutils strace\nENTRYPOINT []\n';
const FROM_THIS_MACHINE = 'FROM scratch\nCOPY root /\nENV PATH=/bin\n';

/** Nothing if the engine does not have the image. */
export async function imageIdOf(docker: Docker, tag: string): Promise<string | undefined> {
  return (await docker.getImage(tag).inspect().catch(ignoreStatus(NOT_FOUND)))?.Id;
}

/** The tags among the services' that the engine has. */
export async function presentImages(docker: Docker, { services }: Deployment): Promise<string[]> {
  const tags = [...new Set(services.flatMap(({ image }) => image ?? []))];
  const ids = await Promise.all(tags.map((tag) => imageIdOf(docker, tag)));
  return tags.filter((_, index) => ids[index]);
}

export async function toolsPlatform(docker: Docker): Promise<string> {
  const { Os, Architecture, Variant } = await docker.getImage(TOOLS_IMAGE).inspect();
  return [Os, Architecture, Variant].filter(Boolean).join('/');
}

export async function ensureToolsImage(
  docker: Docker,
  { workspace, logger, signal }: Pick<StartOptions, 'workspace' | 'logger' | 'signal'>,
): Promise<void> {
  if (await imageIdOf(docker, TOOLS_IMAGE)) return;
  logger.info(`building the image ${TOOLS_IMAGE}, once`);
  const context = workspace.path('image');
  mkdirSync(context);
  const build = async (dockerfile: string): Promise<void> => {
    writeFileSync(join(context, 'Dockerfile'), dockerfile);
    const settings = { t: TOOLS_IMAGE, forcerm: true, abortSignal: signal };
    try {
      const progress = await text(await docker.buildImage(Readable.from(pack(context)), settings));
      const { error } = JSON.parse(progress.trim().split('\n').at(-1) ?? '') as { error?: string };
      if (error !== undefined) throw new Error(error);
    } catch (error) {
      throw new EnvironmentError(`cannot build the image ${TOOLS_IMAGE}: ${messageOf(error)}`);
    }
  };
  try {
    await build(FROM_REGISTRY);
  } catch (error) {
    signal.throwIfAborted();
    if (process.platform !== 'linux') throw error;
    logger.info("no base image could be pulled, so it is made from this machine's own node and nft");
    await copyPrograms(join(context, 'root'));
    await build(FROM_THIS_MACHINE);
  }
}

async function copyPrograms(root: string): Promise<void> {
  const copy = (source: string, path: string): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    copyFileSync(source, join(root, path));
  };
  // Only a disk stall needs the first, and only the file layer the others.
  const optional = ['strace', 'mount', 'umount'].filter((name) => findProgram(name));
  for (const name of ['node', 'nft', 'sleep', 'cp', 'rm', ...optional]) {
    const program =
      name === 'node' ? process.execPath : requireProgram(name, ", and the proxy's image needs it");
    copy(program, `bin/${name}`);
    // ldd fails on a static program, which needs no libraries.
    const libraries = await execute('ldd', [program]).catch(() => '');
    for (const [library] of libraries.matchAll(/\/\S+/g)) {
      copy(library, library);
      // A program that found its libraries beside itself has moved, so they also go where all programs look.
      if (!/^(\/usr)?\/lib/.test(library)) copy(library, library.replace(/.*\//, 'lib/'));
    }
  }
}
