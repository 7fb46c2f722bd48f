// Scores the output of `conan-proxy points --json` against the model-labelled list, beside two baselines.
//   node bench/points/score.js POINTS.jsonl SOURCE_DIR FILE...
import { readFileSync } from 'node:fs';
import { readSources } from '../../dist/points/source/files.js';
import { statementsOf } from '../../dist/points/source/source.js';

const [output, dir, ...covered] = process.argv.slice(2);
if (covered.length === 0) throw new Error('usage: score.js POINTS.jsonl SOURCE_DIR FILE...');

const linesOf = (path) => readFileSync(path, 'utf8').split('\n').filter(Boolean);
const isCovered = ({ file }) => covered.includes(file);
const isAt = (label, point) => label.file === point.file && label.lines.includes(point.line);
const share = (part, whole) => `${part}/${whole}${whole ? ` = ${Math.round((100 * part) / whole)}%` : ''}`;

const labels = linesOf(new URL('hashicorp-raft-1.7.2.csv', import.meta.url))
  .slice(1)
  .map((row) => row.split(','))
  .map(([file, , lines, kind]) => ({ file, lines: lines.split(' ').map(Number), kind }))
  .filter(isCovered);

function score(points) {
  const right = points.filter((point) => labels.some((label) => isAt(label, point)));
  const found = labels.filter((label) => points.some((point) => isAt(label, point)));
  return { precision: share(right.length, points.length), recall: share(found.length, labels.length) };
}

const { files } = await readSources(dir, { only: covered });
const statements = files.flatMap((file) =>
  statementsOf(file).map((statement) => ({ file: file.path, ...statement })),
);
const answered = linesOf(output)
  .map((line) => JSON.parse(line))
  .filter(isCovered);
const alike = answered.filter((point) =>
  labels.some((label) => isAt(label, point) && label.kind === point.kind),
);

console.table({
  'the model': score(answered),
  'every statement': score(statements),
  'every log statement above debug': score(statements.filter(({ line, log }) => log?.line === line)),
});
console.log(`${alike.length} of the model's points also have the label's kind`);
