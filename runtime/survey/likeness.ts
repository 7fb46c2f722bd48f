/** Whether two instances are copies of one service, as the members of a cluster are. */
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { imageOf, possibleMembersOf } from '../../deployment/detection/recognition.ts';
import type { Candidates, Recognition } from '../../deployment/detection/recognition.ts';
import { launchOf } from '../../deployment/launch.ts';
import type { Instance } from '../../deployment/service.ts';
import type { ContainerState } from './inspector.ts';

export class Likeness {
  constructor(
    private readonly instances: readonly Instance[],
    private readonly servers: ReadonlyMap<string, ContainerState>,
  ) {}

  runSameProgram(one: string, other: string): boolean {
    return this.#programsOf(one).some((program) => this.#programsOf(other).includes(program));
  }

  /** One program may be a server and its gateway, or an interpreter. Then the image or the first argument differs. */
  doSameJob(one: string, other: string): boolean {
    return this.runSameProgram(one, other) && isDeepStrictEqual(this.#jobOf(one), this.#jobOf(other));
  }

  /** The instances that do not listen yet, but whose image and command suggest that they will join these members. */
  stillStarting(cluster: Recognition, candidates: Candidates): string[] {
    const commands = [...cluster.members.keys()].flatMap((member) =>
      this.#programsOf(member).map((program) => [program, this.#sharedArgumentOf(member) ?? program]),
    );
    const withSameCommand = this.instances.flatMap(({ name, service }) => {
      const words = launchOf(service).words.flatMap((word) => [word, posix.basename(word)]);
      return commands.some((command) => command.every((word) => words.includes(word))) ? name : [];
    });
    return [...possibleMembersOf(cluster, candidates), ...withSameCommand].filter(
      (name) => !this.servers.has(name),
    );
  }

  #programsOf(name: string): string[] {
    return this.servers.get(name)?.listeners.map(({ words }) => posix.basename(words[0] ?? '')) ?? [];
  }

  #jobOf(name: string): unknown {
    const instance = this.instances.find((each) => each.name === name);
    return [instance && imageOf(instance), this.#sharedArgumentOf(name)];
  }

  /** One that no other instance has may be no more than its name. */
  #sharedArgumentOf(name: string): string | undefined {
    const argument = this.#firstArgumentOf(name);
    const others = [...this.servers.keys()].filter((other) => other !== name);
    return others.some((other) => this.#firstArgumentOf(other) === argument) ? argument : undefined;
  }

  /** A subcommand or a script. What follows a flag with no `=` may be its value. */
  #firstArgumentOf(name: string): string | undefined {
    const words = this.servers.get(name)?.listeners[0]?.words.slice(1);
    const word = words?.find((each) => !/^-.*=/.test(each));
    return word?.startsWith('-') ? undefined : word;
  }
}
