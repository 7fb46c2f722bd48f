/** Enough of HCL 1, of which JSON is a dialect, to look settings up. Consul itself reports what is malformed. */

const HEREDOC = String.raw`<<-?(?<marker>\w+)\n.*?\n\s*\k<marker>\b`;
const COMMENT = String.raw`(?:#|//)[^\n]*|/\*.*?\*/`;
const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const TOKEN = new RegExp([HEREDOC, COMMENT, STRING, String.raw`[\w.+-]+|[{}[\]=:]`].join('|'), 'gs');

/** Each plain value by its dotted path, such as `ports.server`. A list's values all have the list's path. */
export function flattenHcl(text: string): [path: string, value: string][] {
  const settings: [string, string][] = [];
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
    } else if (expectsValue || enclosing.at(-1)?.isList) {
      const path = [...enclosing.flatMap((block) => block.names), ...names];
      if (token !== 'null') settings.push([path.join('.'), unquote(token)]);
    } else {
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
