import { execFileSync } from 'node:child_process';
import type { TestContext } from 'vitest';
import { needPrograms } from './needs.ts';

const AS_JSON = `
import json, sys, xml.etree.ElementTree as xml
suite = xml.parse(sys.argv[1]).find('testsuite')
cases = [{**case.attrib, **child.attrib, 'element': child.tag, 'text': child.text, 'inner': len(child)}
         for case in suite for child in case]
print(json.dumps({**suite.attrib, 'cases': cases}))`;

/** Reads a JUnit file with Python's parser, which refuses all that XML forbids. */
export function readJunit(context: TestContext, path: string) {
  needPrograms(context, 'python3');
  return JSON.parse(execFileSync('python3', ['-c', AS_JSON, path], { encoding: 'utf8' }));
}
