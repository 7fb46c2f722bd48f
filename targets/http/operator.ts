/** The operator that the `http` block of `x-conan` describes. */
import { z } from 'zod';
import { OPERATOR_ACTIONS, type OperatorAction } from '../../faults/kinds/operator.ts';
import type { Joining } from '../../model/cluster.ts';
import { attempt, Misconfigured, Refused } from '../../model/errors.ts';
import type { Operator, Seat } from '../operator.ts';
import type { OperatorSettings, Target } from '../target.ts';
import type { Answer } from './answers.ts';
import { DescribedConnection } from './connection.ts';
import type { HttpSettings } from './settings.ts';

type Request = OperatorAction | 'add-learner' | 'members';

/** What an action needs beside its own request. */
const NEEDS: Readonly<Partial<Record<string, readonly Request[]>>> = {
  'remove-member': ['members'],
  'add-member': ['members', 'remove-member'],
  'promote-member': ['members', 'add-learner'],
};

const namesSchema = z.array(z.string()).nullable();

class DescribedOperator extends DescribedConnection<OperatorSettings> implements Operator {
  async transferLeadership(heir: string): Promise<void> {
    await this.#act('transfer-leadership', heir);
  }

  async snapshot(): Promise<void> {
    await this.#act('snapshot');
  }

  async compact(): Promise<void> {
    await this.#act('compact');
  }

  async defragment(): Promise<void> {
    await this.#act('defragment');
  }

  async listMembers(): Promise<Seat[]> {
    const answer = await this.#act('members');
    const seatsAt = (path: readonly string[] | undefined, isVoter: boolean): Seat[] =>
      (path ? namesAt(path, answer) : []).map((name) => ({
        node: this.member.nodeAt(name),
        ...{ id: name, name, address: name, isVoter, hasJoined: true },
      }));
    return [...seatsAt(this.http.members?.voters, true), ...seatsAt(this.http.members?.learners, false)];
  }

  async removeMember({ node }: Seat): Promise<void> {
    await this.#act('remove-member', node);
  }

  async addMember({ node }: Seat, isLearner: boolean): Promise<Joining> {
    const isListed = (await this.listMembers()).some((seat) => seat.node === node);
    if (!isListed) await this.#act(isLearner ? 'add-learner' : 'add-member', node);
    return this.http['join-environment'] ?? {};
  }

  async promoteMember({ node }: Seat): Promise<void> {
    await this.#act('promote-member', node);
  }

  async #act(setting: Request, member?: string): Promise<Answer> {
    const request = this.http[setting];
    if (!request) throw new Refused(lackOf(setting));
    const answer = await this.ask(setting, request, { member });
    try {
      answer.checkSuccess();
    } catch (error) {
      // The service did not understand the request, so the step has not done what it was written for.
      throw error instanceof Misconfigured ? new Refused(error.message) : error;
    }
    return answer;
  }
}

function namesAt(path: readonly string[], answer: Answer): string[] {
  const names = attempt(() => namesSchema.parse(JSON.parse(String(answer.field(path)))));
  if (names === undefined) throw answer.misfit(`its field ${path.join('.')} is no list of names`);
  return names ?? [];
}

function lackOf(setting: string): string {
  return `"http" in x-conan has no "${setting}"`;
}

/** A system that has an operator of its own keeps it, unless the block describes another. */
export function operatorParts(
  http: HttpSettings,
  system: Target,
): Pick<Target, 'administration' | 'launchToJoin'> {
  const kinds = OPERATOR_ACTIONS.map(({ kind }) => kind);
  if (system.administration && !kinds.some((kind) => http[kind])) return {};
  const missingFor = (action: string): string | undefined =>
    [action, ...(NEEDS[action] ?? [])].find((setting) => !Reflect.get(http, setting));
  return {
    administration: {
      actions: kinds.filter((kind) => missingFor(kind) === undefined),
      whyLacks: (action) => lackOf(missingFor(action) ?? action),
      connect: (member) => new DescribedOperator(member, http),
    },
    launchToJoin(_launch, joining, editor) {
      for (const [name, value] of Object.entries(joining)) editor.setVariable(name, value);
      return undefined;
    },
  };
}
