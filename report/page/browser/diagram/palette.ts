import type { Role } from '../../data.ts';

export const COLOURS = {
  ink: '#1c2430',
  faint: '#66707e',
  rule: '#e6e9ee',
  paper: '#ffffff',
  fault: '#c25e00',
  faultFill: '#ffe3bf',
  evidence: '#c4122f',
  evidenceFill: '#ffe0e4',
  selection: '#ffe94d',
};

export const ROLE_COLOURS: Readonly<Record<Role, { readonly fill: string; readonly ink: string }>> = {
  leader: { fill: '#1d7a4c', ink: COLOURS.paper },
  candidate: { fill: '#d9c8f5', ink: COLOURS.ink },
  follower: { fill: '#dde3ec', ink: COLOURS.ink },
  down: { fill: '#3b4350', ink: COLOURS.paper },
};

export const OUTCOME_COLOURS = { ok: '#bfdcf7', fail: '#d5d8de', unknown: '#f5e9a8' };

const FAMILY_COLOURS = new Map([
  ['append', '#1f66c1'],
  ['vote', '#7b3fc4'],
  ['pre-vote', '#a066d9'],
  ['read-index', '#00858a'],
  ['proposal', '#4c8a13'],
  ['snapshot', '#8a5a2b'],
  ['transfer', '#b5338a'],
]);

/** A class of message, together with its replies. */
export function familyOf(messageClass: string): string {
  return messageClass.replace(/-reply$/, '');
}

export function colourOf(family: string): string {
  return FAMILY_COLOURS.get(family) ?? '#525c6b';
}
