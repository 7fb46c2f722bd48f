import { unknownName } from '../../model/parsing/names.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import type { Project } from '../project.ts';

/** Checks that all that a service names exists, and that the services can start in some order. */
export function checkReferences(project: Project): void {
  const { services, networks = {}, volumes = {} } = project.model;
  const expect = (what: string, name: string, known: object, path: Path): void => {
    if (!Object.hasOwn(known, name)) {
      throw project.error(['services', ...path], unknownName(what, name, Object.keys(known)));
    }
  };

  if (Object.keys(services).length === 0) throw project.error(['services'], 'the file defines no services');
  for (const [name, service] of Object.entries(services)) {
    for (const [other, { required }] of Object.entries(service.depends_on ?? {})) {
      if (required !== false) expect('service', other, services, [name, 'depends_on', other]);
    }
    for (const network of Object.keys(service.networks ?? {})) {
      expect('network', network, networks, [name, 'networks', network]);
    }
    service.volumes?.forEach(({ type, source }, index) => {
      if (type === 'volume' && source !== undefined) {
        expect('volume', source, volumes, [name, 'volumes', index]);
      }
    });
  }

  const cleared = new Set<string>();
  const visit = (name: string, chain: readonly string[]): void => {
    if (chain.includes(name)) {
      const cause = `services depend on each other: ${[...chain, name].join(' -> ')}`;
      throw project.error(['services', name, 'depends_on'], cause);
    }
    if (cleared.has(name)) return;
    for (const other of Object.keys(services[name]?.depends_on ?? {})) visit(other, [...chain, name]);
    cleared.add(name);
  };
  for (const name of Object.keys(services)) visit(name, []);
}
