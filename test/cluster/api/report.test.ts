// The pages of real runs, in real Chromium, used as a person would use them.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { readRoundPage } from '../../../report/page/round/round.ts';
import { startBrowser } from '../../support/browser.ts';
import { cli, readRunFolder, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const PATIENTLY = { timeout: 60_000 };

/** What the line over the diagram says is in view. */
async function viewOf(page: Page) {
  const status = await page.getByRole('status').innerText();
  const [, from, to, messages] = /([\d.]+) s to ([\d.]+) s: (\d+) message/.exec(status) ?? [];
  return { fromMs: from * 1000, toMs: to * 1000, lengthMs: (to - from) * 1000, messages: Number(messages) };
}

/** Moves the pointer across the middle of the diagram until its tooltip matches, and clicks there. */
async function clickWhere(page: Page, tooltip: RegExp) {
  const { x, y, width, height } = await page.locator('canvas').boundingBox();
  for (const share of [0.5, 0.35, 0.65]) {
    for (let along = width - 5; along > 0; along -= 10) {
      await page.mouse.move(x + along, y + height * share);
      const [text = ''] = await page.getByRole('tooltip').allInnerTexts();
      if (tooltip.test(text)) return page.mouse.click(x + along, y + height * share);
    }
  }
  throw new Error(`nothing in the diagram is called ${tooltip}`);
}

test('the page of etcd#20418 is written unasked, tells the story, and can be explored offline', async (context) => {
  needRuntime(context, 'local', 'etcd');
  const { page, open, requests, complaints } = await startBrowser(context);
  const out = join(folderWith(), 'out');
  const { status, stderr } = await cli([
    ...['replay', join(ROOT, 'examples/etcd/stale-read.yml')],
    ...['--runtime', 'local', '--out', out],
  ]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(`report in ${join(out, 'report.html')}`)]);
  const { messages, trace, result } = readRunFolder(out);
  const [first, newer, read] = result.findings[0].evidence.examples[0].operations;
  const address = await open(join(out, 'report.html'));

  expect(await page.locator('h1').innerText()).toBe(
    'A client read a value that had already been overwritten.',
  );
  const story = await page.getByRole('region', { name: 'What happened' }).innerText();
  const inOrder = [
    `${read.node} is paused`,
    `${newer.node} becomes leader`,
    `acknowledges a client's write ${newer.value}`,
    `A client sends its read to ${read.node}`,
    `${read.node} receives the repeated read-index`,
    `${read.node} receives the heartbeat-reply context=`,
    `answers a client's read with ${first.value}`,
  ];
  expect(story).toMatch(new RegExp(inOrder.join('.*'), 's'));

  await expect.poll(async () => (await viewOf(page)).messages, PATIENTLY).toBeGreaterThan(0);
  const opening = await viewOf(page);
  expect([opening.fromMs < first.ms, opening.toMs > read.endMs]).toEqual([true, true]);
  expect(opening.messages).toBeLessThan(messages.length);

  await page.locator('canvas').hover();
  await page.mouse.wheel(0, -600);
  await expect.poll(async () => (await viewOf(page)).messages, PATIENTLY).toBeLessThan(opening.messages);
  expect((await viewOf(page)).lengthMs).toBeLessThan(opening.lengthMs);
  await page.getByRole('button', { name: 'Whole run' }).click();
  await expect.poll(async () => (await viewOf(page)).messages, PATIENTLY).toBe(messages.length);

  await page.getByLabel('heartbeat', { exact: true }).uncheck();
  const others = messages.filter(({ message }) => !message.startsWith('heartbeat'));
  await expect.poll(async () => (await viewOf(page)).messages, PATIENTLY).toBe(others.length);
  await page.getByLabel('faulted only').check();
  await page.getByRole('searchbox').fill('msgreadindex"');
  const held = messages.filter(({ type, faults }) => type === 'MsgReadIndex' && faults);
  await expect.poll(async () => (await viewOf(page)).messages, PATIENTLY).toBe(held.length);

  await page.getByRole('button', { name: 'Evidence' }).click();
  await clickWhere(page, /repeated read-index \[hold/);
  const fields = await page.getByRole('complementary').getByRole('row').allInnerTexts();
  const retry = held.find(({ id }) => fields.includes(`id\t${id}`));
  expect(fields).toEqual(
    expect.arrayContaining([
      'type\tMsgReadIndex',
      `fields.from\t${retry.fields.from}`,
      `deliveredMs\t${retry.deliveredMs}`,
    ]),
  );
  expect({ requests, complaints }).toEqual({ requests: [address], complaints: [] });

  // The agent stamps the state changes that it is told of, so each shows where its line belongs on the trace's clock.
  const { notes } = (await readRoundPage(out)).timeline;
  const lines = notes.filter(({ text }) => / became (leader|follower|candidate) at term/.test(text));
  const changes = trace.filter(({ source, point }) => source === 'log' && point.startsWith('became-'));
  expect(lines.slice(0, changes.length).map(({ node }) => node)).toEqual(changes.map(({ node }) => node));
  expect(Math.abs(Math.min(...changes.map(({ ms }, index) => ms - lines[index].ms)))).toBeLessThan(250);
});

test('markup and terminal escapes from a node stay text', async (context) => {
  const image = needRuntime(context, 'local', 'etcd');
  const { page, open, requests, complaints } = await startBrowser(context);
  const markup = '</script><img src=x onerror=alert(1)><!--<script>alert(2)</script>';
  const compose = etcdCompose(image, {
    files: { 'noisy.sh': `printf '\\033[31m%s\\033[0m\\001\\377\\n' '${markup}'\nexec "$@"\n` },
    member: () => ({ entrypoint: ['sh', '/noisy.sh'], volumes: ['./noisy.sh:/noisy.sh:ro'] }),
    rest: { 'x-conan': { output: { findings: ['</script><img'] } } },
  });
  const out = join(folderWith(), '<img src=x onerror=alert(3)>');
  const up = startCli(['up', '--compose', compose, '--runtime', 'local', '--out', out]);
  await up.printed(/leads term/);

  const early = await cli(['report', out]);
  expect([early.status, early.stdout]).toEqual([0, `${join(out, 'report.html')}\n`]);
  await open(join(out, 'report.html'));
  expect(await page.locator('h1').innerText()).toBe('This run has not ended, or was killed.');

  up.child.kill('SIGINT');
  expect((await up.ended).status).toBe(1);
  expect(readFileSync(join(out, 'report.html'), 'utf8')).not.toContain('onerror');
  const address = await open(join(out, 'report.html'));
  expect(await page.locator('header').innerText()).toContain('<img src=x onerror=alert(3)>');
  expect(await page.getByRole('region', { name: 'What happened' }).innerText()).toContain(
    `prints: ${markup}`,
  );

  await page.getByRole('button', { name: 'Whole run' }).click();
  await page.getByRole('searchbox').fill('onerror');
  const rows = page.getByRole('region', { name: 'In view' }).locator('tbody tr');
  await expect
    .poll(() => rows.allInnerTexts(), PATIENTLY)
    .toEqual(Array(3).fill(expect.stringContaining(markup)));
  await rows.first().getByRole('button').click();
  expect(await page.getByRole('complementary').innerText()).toContain(`${markup}\\x01\ufffd`);
  expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 2]);
  expect({ requests, complaints }).toEqual({ requests: [address, address], complaints: [] });

  // Were a later change to put text into markup, the policy would refuse it.
  await expect(page.evaluate('document.body.innerHTML = "<b></b>"')).rejects.toThrow(/TrustedHTML/);
  expect(await page.evaluate('fetch("data:,").then(() => "fetched", () => "refused")')).toBe('refused');
});

test('a campaign gets its page though it finds nothing', async (context) => {
  const image = needRuntime(context, 'local', 'etcd');
  const { page, open, complaints } = await startBrowser(context);
  const out = join(folderWith(), 'out');
  const { status, output } = await cli([
    ...['fuzz', '--compose', etcdCompose(image), '--runtime', 'local', '--out', out],
    ...['--rounds', '1', '--seed', '1', '--only', 'drop', '--workload', 'kv'],
  ]);
  // Its one round is the survey, which has no faults.
  expect([status, existsSync(join(out, 'report.html'))], output).toEqual([3, true]);
  await open(join(out, 'report.html'));
  const [{ fitness }] = readJsonLines(out, 'rounds.jsonl');
  expect(await page.locator('header').innerText()).toContain('1 round: 1 passed');
  expect(await page.locator('circle title').allTextContents()).toEqual([
    expect.stringContaining(`fitness ${fitness}`),
  ]);
  expect(complaints).toEqual([]);
});

test('the page of a saved campaign has the rate and command of a finding, and leads to its round', async (context) => {
  const { page, open, complaints } = await startBrowser(context);
  const sample = (name: string) => readFileSync(join(ROOT, 'test/fixtures/formats/v1', name), 'utf8');
  const result = JSON.parse(sample('campaign/result.json'));
  result.findings[0].replayed = { reproduced: 7, judged: 9 };
  const cwd = folderWith({
    'moved run/result.json': JSON.stringify(result),
    'moved run/rounds.jsonl': sample('campaign/rounds.jsonl'),
    'moved run/findings/0008-panic.yml': sample('finding.yml'),
    'moved run/rounds/0008/trace.jsonl': sample('run/trace.jsonl'),
    'moved run/rounds/0008/history.jsonl': sample('run/history.jsonl'),
    'moved run/rounds/0008/result.json': sample('run/result.json'),
    'moved run/rounds/0008/logs/n1.log': 'a line with no time\n',
  });
  const { stdout } = await cli(['report', 'moved run', '--json'], { cwd });
  expect(JSON.parse(stdout)).toEqual({ kind: 'report', file: 'moved run/report.html' });

  await open(join(cwd, 'moved run/report.html'));
  const finding = await page.getByRole('article').innerText();
  expect(finding).toContain('Reproduced in 7 of 9 replays.');
  expect(finding).toContain("conan-proxy replay 'moved run/findings/0008-panic.yml'");
  expect(await page.getByRole('figure').count()).toBe(2);

  await page.getByRole('link', { name: 'See round 8' }).click();
  await page.getByText('The log of n1').click();
  expect(await page.getByText('a line with no time').isVisible()).toBe(true);
  await expect.poll(async () => (await viewOf(page)).messages, PATIENTLY).toBeGreaterThan(0);
  expect(complaints).toEqual([]);
});
