import { requireProgram } from '../runtime/host/programs.ts';
import { bird } from '../targets/bird/index.ts';

export function requireBird(): string {
  return requireProgram('bird', ', and `explore` needs it', bird.debianPackages);
}
