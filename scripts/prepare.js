// npm runs this before it packs or installs the source, where the build's tools may not be installed yet.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { npm_config_global_prefix: prefix = '', npm_execpath: npm, npm_package_name: name } = process.env;
const installed = join(prefix, 'lib/node_modules', name);

// For a git address, npm first runs `npm install` in a temporary clone, and passes --global on to it. That installs no
// tools, and leaves a link to the clone where the package is about to be unpacked. It would also tear the dependencies
// that are being unpacked there, but npm starts on those later if the package bundles one, as package.json does.
// npm then forgets which of the dependencies' add-ons need not compile, so package.json lists those as optional too.
const isLinkedByMistake =
  '_PACOTE_NO_PREPARE_' in process.env && existsSync(installed) && realpathSync(installed) === process.cwd();

if (isLinkedByMistake) {
  // npm runs this script again when it packs the clone.
  unlinkSync(installed);
  mkdirSync(installed);
} else {
  if (!existsSync('node_modules/esbuild')) installTools();
  await import('./build.js');
}

/** The flags undo those that npm passes on from the user's command, whose standard output is not ours to write to. */
function installTools() {
  const here = ['--prefix=.', '--global=false', '--location=project', '--include=dev', '--dry-run=false'];
  execFileSync(process.execPath, [npm, 'ci', ...here, '--ignore-scripts', '--no-audit', '--no-fund'], {
    stdio: ['ignore', process.stderr, process.stderr],
  });
}
