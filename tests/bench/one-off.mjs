// Times `true` in a sandbox of its own through libcleat and through MXC's SDK, in turns, from one Node.js process.
// Both get the current folder writable, no network and a time-out, and both capture the output.
//
// Usage: one-off.mjs ROUNDS PEERS LIBCLEAT, where PEERS is the folder that holds node_modules.
// Prints for each way: its name, and the median and p95 of wall time in ms.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const PROGRAM = '/usr/bin/true';
const WARM_UP_ROUNDS = 5;
const IDLE_MS = 20;
const CLEAT_NEW_SANDBOX = 1;

const rounds = Number(process.argv[2]);
const require = createRequire(`${process.argv[3]}/`);
const mxc = require('@microsoft/mxc-sdk/v1');
// The SDK calls its own library through koffi too.
const library = require('koffi').load(process.argv[4]);
const cleatRun = promisify(library.func('void *cleat_run(intptr_t, const char *, void *, size_t, void *)').async);
const cleatReport = library.func('const char *cleat_result_report(void *)');
const cleatFree = library.func('void cleat_result_free(void *)');

async function throughCleat() {
  const request = { command: [PROGRAM], rw: [process.cwd()], timeout: 10 };
  const result = await cleatRun(CLEAT_NEW_SANDBOX, JSON.stringify(request), null, 0, null);
  if (!result) throw new Error('cleat_run has failed');
  const report = JSON.parse(cleatReport(result));
  cleatFree(result);
  return report.exitCode;
}

async function throughMxc() {
  const result = await mxc.run({
    command: PROGRAM,
    filesystem: { readwritePaths: [process.cwd()] },
    network: { egress: { default: 'deny' } },
    timeoutMs: 10_000,
  });
  return result.exitCode;
}

const ways = [
  { name: 'MXC', run: throughMxc, samples: [] },
  { name: 'cleat', run: throughCleat, samples: [] },
  { name: 'no-sandbox', run: () => spawnSync(PROGRAM).status, samples: [] },
];

for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
  // In a new order each round, as each leaves the kernel some work to finish for the next.
  for (const waiting = [...ways]; waiting.length; ) {
    const [way] = waiting.splice(Math.floor(Math.random() * waiting.length), 1);
    await sleep(IDLE_MS);
    const start = performance.now();
    if ((await way.run()) !== 0) throw new Error(`${way.name} has failed`);
    if (round >= 0) way.samples.push(performance.now() - start);
  }
}
for (const { name, samples } of ways) {
  samples.sort((a, b) => a - b);
  console.log(name, samples[Math.floor(rounds / 2)], samples[Math.floor(rounds * 0.95)]);
}
