/** The diff that adds the client's calls. It is made in bytes, so that every encoding and line ending survives. */
import { groups } from 'd3-array';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Point as Position } from 'web-tree-sitter';
import type { Proposal } from './proposals.ts';
import type { SourceFile } from './source/source.ts';

const BYTE_ORDER_MARK = '\uFEFF';

interface Edit {
  readonly at: Position;
  readonly text: string;
}

function editsOf({ claim, point }: Proposal, lines: readonly string[], lineBreak: string): Edit[] {
  if (!claim.statement.insertion) return [];
  const { start, braceAt } = claim.statement.insertion;
  const { call: name, terminator } = claim.file.language.client;
  const call = `${name}("${point.name}")`;
  if (braceAt) {
    return [
      { at: start, text: `{ ${call}; ` },
      { at: braceAt, text: ' }' },
    ];
  }
  const indent = lines[start.row]?.slice(0, start.column) ?? '';
  const startsItsLine = /^[ \t]*$/.test(indent);
  return [{ at: start, text: startsItsLine ? `${call}${terminator}${lineBreak}${indent}` : `${call}; ` }];
}

function importEdits(
  { importRow, language }: SourceFile,
  lines: readonly string[],
  lineBreak: string,
): Edit[] {
  if (importRow === undefined || !language.clientImport) return [];
  const column = lines[importRow]?.startsWith(BYTE_ORDER_MARK) ? 1 : 0;
  return [{ at: { row: importRow, column }, text: language.clientImport.line + lineBreak }];
}

function patched(file: SourceFile, proposals: readonly Proposal[]): string {
  const lines = file.text.split('\n');
  const lineBreak = lines[0]?.endsWith('\r') ? '\r\n' : '\n';
  const edits = [
    ...importEdits(file, lines, lineBreak),
    ...proposals.flatMap((proposal) => editsOf(proposal, lines, lineBreak)),
  ];
  // From the end, so that no edit moves the place of another.
  for (const { at, text } of edits.toReversed().sort((a, b) => b.at.column - a.at.column)) {
    const line = lines[at.row] ?? '';
    lines[at.row] = line.slice(0, at.column) + text + line.slice(at.column);
  }
  return lines.join('\n');
}

/** Without Git's own headers, with which `git apply` in a repository's subfolder would skip every file in silence. */
export function patchOf(proposals: readonly Proposal[]): Buffer {
  const needed = proposals.filter(({ point }) => point.via === 'patch');
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  const diffs = groups(needed, ({ claim }) => claim.file).map(([file, ofFile]) => {
    const [from, to, after] = [`a/${file.path}`, `b/${file.path}`, patched(file, ofFile)];
    const diff = createTwoFilesPatch(from, to, file.text, after, undefined, undefined, options);
    return Buffer.from(diff, file.encoding);
  });
  return Buffer.concat(diffs);
}
