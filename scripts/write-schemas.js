// Writes the JSON Schemas for editors. They are made from the compiled code, so they cannot fall behind it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export async function writeSchemas(folder) {
  const { jsonSchemas } = await import('../dist/api/offline/json-schemas.js');
  mkdirSync(folder, { recursive: true });
  for (const [name, schema] of Object.entries(jsonSchemas())) {
    writeFileSync(join(folder, name), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
