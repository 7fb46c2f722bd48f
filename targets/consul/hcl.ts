/** Enough of HCL 1, of which JSON is a dialect, to look settings up. Consul itself reports what is malformed. */

const HEREDOC = String.raw`<<-?(?<marker>\w+)\n.*?\n\s*\k<marker>\b`;
const COMMENT = String.raw`(?:#|//)[^\n]*|/\*.*?\*/`;
const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const TOKEN = new RegExp([HEREDOC, COMMENT, STRING, String.raw`[\w.+-]+|[{}[\]=:]`].join('|'), 'gs');

/** Each plain value by its dotted path, such as `ports.server`. The values in a list of plain values are left out. */
export function flattenHcl(text: string): Map<string, string> {
  const settings = new Map<string, string>();
  const enclosing: { readonly names: readonly string[]; readonly isList: boolean }[] = [];
  let names: string[] = [];
  let expectsValue = false;
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^[#/]/.test(token)) continue;
    if (token === '=' || token === ':') {
      expectsValue = true;
      continue;
    }
    if (token === '{' || token === '[') {
      enclosing.push({ names, isList: token === '[' });
    } else if (token === '}' || token === ']') {
      enclosing.pop();
    } else if (expectsValue) {
      const path = [...enclosing.flatMap((block) => block.names), ...names];
      if (token !== 'null') settings.set(path.join('.'), unquote(token));
    } else if (!enclosing.at(-1)?.isList) {
      names.push(unquote(token));
      continue;
    }
    names = [];
    expectsValue = false;
  }
  return settings;
}

function unquote(token: string): string {
  return token.startsWith('"') ? token.slice(1, -1).replace(/\\(["\\/])/g, '$1') : token;
}
