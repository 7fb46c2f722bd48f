/** Finds secrets by their names and their forms. */
import { allEntriesOf, textsIn } from '../../model/parsing/yaml-data.ts';
import type { Variables } from '../file/interpolate.ts';

export type Secret = readonly [name: string, value: string];

const SECRET_NAME =
  /(password|passwd|passphrase|secret|token|credential|apikey)s?(_|$)|(^|_)(pass|encrypt|requirepass|masterauth)$|_(key|pwd|pw)$/;

/** Settings about a secret, and etcd's two tokens, which are a cluster's name and a method. */
const HARMLESS_NAME =
  /_(file|path|dir|url|ttl|type|name|method|mode|policy|length|timeout|encryption)s?$|(^|_)(public|sort|primary|partition|routing|cache)_key$|cluster_token$|^(etcd_)?auth_token$/;

/** A switch, a file, or a value that is yet to be filled in. A key in base64 may begin with a slash too. */
const HARMLESS_VALUES = [
  /^(|true|false|yes|no|on|off|none|null|simple|0|1|jwt,.*)$/i,
  /^[.~]{0,2}\/[a-z\d_./{}-]*$|\.(pem|key|crt|json|txt)$/,
  /\$[{(]|^\$[A-Za-z_]+$|^\{\{|^<.*>$/,
  /^\{(key|value|expected)(:\w+)?\}$/,
];

/** Headers that carry a login, though their names would not show it. */
const LOGIN_HEADER = /auth|cookie|session|jwt|signature/i;

/** Consul's configuration names its tokens by their use alone. */
const CONSUL_TOKEN = /^(AGENT|DEFAULT|MASTER|INITIAL_MANAGEMENT|REPLICATION)\w*=[\da-f]{8}-[\da-f-]{27}$/;

const QUOTED = String.raw`"(?<double>(?:\\.|[^"\\\n])*)"|'(?<single>[^'\n]*)'`;

/** Each gives a `name`, and a value in one of the other groups. A bare value must not be code or prose. */
const ASSIGNMENTS = [
  String.raw`(?<![\w.$/{-])(?<name>[\w.-]{1,80})["']?[ \t]*[:=][ \t]*(?:${QUOTED}|(?<bare>[^\s"'$({[|>=&*][^\s"'()]*)(?<![,;])(?=[ \t]*(?:$|#)))`,
  String.raw`(?<![\w-])(?<name>--?[\w.-]{1,80}(?==| [^-])|[A-Z_]{1,80}(?==))[= ](?:${QUOTED}|(?<bare>[^\s"'$;]+))`,
  String.raw`^[ \t]*(?<name>password|requirepass|masterauth)[ \t]+(?:${QUOTED}|(?<bare>[^\s";]+));?[ \t]*$`,
].map((source) => new RegExp(source, 'gm'));

const DEFAULT = /\$\{(\w+):?-([^${}]+)\}/g;
const URL_PASSWORD = /:\/\/[^\s:/@"']*:([^\s/"']+)@/g;
/** `NAME:PASSWORD`, but not the ids of a user and a group, nor a host and a port. */
const LOGINS = [
  /(?:--user|ETCDCTL_USER)["']?(?:=|:? )["']?(?!\d+:\d+\b)[\w.-]+:([^\s"']+)/g,
  /_AUTH["']?(?:=|:? )["']?[\w.-]+:(?!\d{1,5}\b)([^\s"']+)/g,
];
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?-----END [A-Z ]*PRIVATE KEY-----/g;
const KEY_FILE =
  /\.(key|p12|pfx|jks|keystore|keytab)$|(^|\/)(id_(rsa|ecdsa|ed25519)|\.?(pgpass|netrc|htpasswd))$/i;
const PASSWORD_FILE = /(password|passwd|secret|token)s?(\.txt)?$/i;

/** The name in the style of an environment variable: `apiKey` becomes `API_KEY`. */
function variableFor(name: string): string {
  const words = name.replace(/([a-z\d])([A-Z])/g, '$1_$2').match(/[A-Za-z\d]+/g) ?? [];
  return /^[A-Za-z_]\w*$/.test(name) && name === name.toUpperCase() ? name : words.join('_').toUpperCase();
}

export function isSecretName(name: string): boolean {
  const words = variableFor(name).toLowerCase();
  return SECRET_NAME.test(words) && !HARMLESS_NAME.test(words);
}

function isSecret(name: string, value: string): boolean {
  return isSecretName(name) ? !isHarmless(value) : CONSUL_TOKEN.test(`${variableFor(name)}=${value}`);
}

function ifSecret(name: string, value: string): Secret[] {
  return isSecret(name, value) ? [[variableFor(name), value]] : [];
}

function isHarmless(value: string): boolean {
  return HARMLESS_VALUES.some((pattern) => pattern.test(value));
}

export function isSecretFile(path: string, content: string): boolean {
  const isPassword = PASSWORD_FILE.test(path) && /^[^\0\n]+\n?$/.test(content);
  return KEY_FILE.test(path) || isPassword || content.search(PRIVATE_KEY) >= 0;
}

/** A secret file of one word holds a password, which a command may spell out too. */
export function secretsOfSecretFile(text: string): Secret[] {
  return /^\S+\s*$/.test(text) && !isHarmless(text.trim()) ? [['PASSWORD', text.trim()]] : [];
}

/** The secrets in a setting, such as a variable: its whole value, or parts of it. */
export function secretsOfSetting(name: string, value: string): Secret[] {
  if (isSecret(name, value)) return [[variableFor(name), value]];
  const passwords = passwordsIn(`${name}=${value}`, `${variableFor(name)}_PASSWORD`);
  return [...passwords, ...secretsInText(value)];
}

/** The secrets in a configuration file, a script or a command line. */
export function secretsInText(text: string): Secret[] {
  const assigned = ASSIGNMENTS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap(
    ({ groups: { name = '', double, single, bare } = {} }) => ifSecret(name, double ?? single ?? bare ?? ''),
  );
  const keys = [...text.matchAll(PRIVATE_KEY)].map(([key]): Secret => [
    'PRIVATE_KEY',
    key.replace(/\r?\n[ \t]*/g, '\n'),
  ]);
  return [...assigned, ...keys, ...secretDefaultsIn(text), ...passwordsIn(text, 'PASSWORD')];
}

/** As in `${PASSWORD:-default}`. */
export function secretDefaultsIn(text: string): Secret[] {
  return [...text.matchAll(DEFAULT)].flatMap(([, name = '', value = '']) => ifSecret(name, value));
}

/** Drops the secret defaults of variables that are set, so that a replay does not ask for them. */
export function withoutUnusedDefaults(composeText: string, variables: Variables): string {
  return composeText.replace(DEFAULT, (whole, name: string, value: string, offset: number) =>
    variables(name) && isSecret(name, value) && composeText[offset - 1] !== '$' ? `\${${name}}` : whole,
  );
}

/** The secrets in a Compose file or its model. `fill` gives what a text of the file stands for. */
export function secretsInData(data: unknown, fill = (text: string): string => text): Secret[] {
  return allEntriesOf(data).flatMap(([key, value]) => {
    if (key === 'headers' && !Array.isArray(value)) return secretsOfHeaders(value, fill);
    // A flag and its value are two items of a command.
    if (Array.isArray(value)) return secretsInText(textsIn(value).map(fill).join(' '));
    if (typeof value !== 'string' && typeof value !== 'bigint') return [];
    const text = fill(String(value));
    if (!/^\d+$/.test(key)) return secretsOfSetting(key, text);
    const [, name, assigned = ''] = /^([\w.-]+)=(.*)$/s.exec(text) ?? [];
    return name === undefined ? secretsInText(text) : secretsOfSetting(name, assigned);
  });
}

/** A scheme such as `Bearer` is left in place, since a server that repeats the secret may leave it out. */
function secretsOfHeaders(headers: unknown, fill: (text: string) => string): Secret[] {
  return allEntriesOf(headers).flatMap(([name, written]): Secret[] => {
    if (!LOGIN_HEADER.test(name) || (typeof written !== 'string' && typeof written !== 'bigint')) return [];
    const value = fill(String(written)).replace(/^[A-Za-z]+ +/, '');
    return isHarmless(value) ? [] : [[variableFor(name), value]];
  });
}

function passwordsIn(text: string, name: string): Secret[] {
  return [URL_PASSWORD, ...LOGINS]
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .flatMap(([, password = '']) => (isHarmless(password) ? [] : [[name, password] as const]));
}
