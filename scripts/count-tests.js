// Prints "N passed, N failed, N skipped" for a JSON report of vitest's, which is empty if vitest never got to write it.
import { readFileSync } from 'node:fs';

const { testResults: files = [] } = JSON.parse(readFileSync(process.argv[2], 'utf8') || '{}');
const hasFailed = ({ status }) => status === 'failed';
const tests = files.flatMap(({ assertionResults }) => assertionResults);
// A file that does not load, or whose hook throws, fails without any of its tests doing so.
const brokenFiles = files.filter((file) => hasFailed(file) && !file.assertionResults.some(hasFailed));

const passed = tests.filter(({ status }) => status === 'passed').length;
const failed = tests.filter(hasFailed).length;
// The lint may have left a line unfinished, and its output has pushed the failures' names far up.
console.log();
for (const { name } of brokenFiles) console.log(`FAILED ${name}`);
for (const { fullName } of tests.filter(hasFailed)) console.log(`FAILED ${fullName}`);
console.log(
  `${passed} passed, ${failed + brokenFiles.length} failed, ${tests.length - passed - failed} skipped`,
);
if (passed === 0) process.exitCode = 1;
