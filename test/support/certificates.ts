import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { folderWith } from './files.ts';
import { needPrograms } from './needs.ts';

/** Makes an authority, and a certificate from it for each holder's names. Returns the files: `certs/ca.crt`, `certs/HOLDER.key`... */
export function makeCertificates(context: TestContext, namesByHolder: Record<string, string>) {
  needPrograms(context, 'openssl');
  const cwd = folderWith();
  const create = (holder: string, ...more: string[]) => {
    const request = `req -x509 -newkey rsa:2048 -nodes -days 365 -keyout ${holder}.key -out ${holder}.crt -subj /CN=${holder}`;
    execFileSync('openssl', [...request.split(' '), ...more], { cwd, stdio: 'pipe' });
  };
  create('ca');
  for (const [holder, names] of Object.entries(namesByHolder)) {
    create(holder, '-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', `subjectAltName=${names}`);
  }
  return Object.fromEntries(
    readdirSync(cwd).map((name) => [`certs/${name}`, readFileSync(join(cwd, name), 'utf8')]),
  );
}
