/** BIRD cannot say what its filters are, so they are read from the files that it read. */
import { existsSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { EnvironmentError, InputError } from '../../../model/errors.ts';
import { readProcessFile } from '../../../runtime/host/process-table.ts';
import { configurationPaths } from '../../../targets/bird/command-line.ts';
import { parseConfiguration } from '../../config/parse.ts';
import { tokenise, type ConfigurationFile } from '../../config/tokens.ts';
import { expand, readSource } from '../../files/configuration.ts';
import { Router } from '../../router.ts';
import { absoluteFor, pathFromOutside, rootOf } from './router-process.ts';

/** Paths are as the router knows them. A file that has changed since `configuredAtMs` is not what it runs, and is refused. */
export function readRunningConfiguration(pid: number, configuredAtMs = Infinity): Router {
  const args = readProcessFile(pid, 'cmdline').split('\0').slice(1, -1);
  const main = configurationPaths(args).find((path) => existsSync(pathFromOutside(pid, path)));
  if (main === undefined) {
    throw new InputError("cannot find the router's configuration; name it with --bird-config");
  }

  const read = (path: string): ConfigurationFile => {
    const outside = pathFromOutside(pid, path);
    const { text } = readSource(outside);
    if (statSync(outside).ctimeMs > configuredAtMs) {
      throw new EnvironmentError(
        `${path} has changed since the router read it. To mend this: birdc configure, or name the file that it runs with --bird-config`,
      );
    }
    return { path, text };
  };
  const tokens = tokenise(read(absoluteFor(pid, main)), (pattern, from) =>
    expand(pathFromOutside(pid, posix.resolve(posix.dirname(from), pattern))).map((outside) =>
      read(outside.slice(rootOf(pid).length)),
    ),
  );
  return new Router(parseConfiguration(tokens));
}
