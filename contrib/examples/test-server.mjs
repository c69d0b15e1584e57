#!/usr/bin/env node
// Starts a web server in a kept sandbox, tests it from inside, and removes the sandbox.
// Usage: node test-server.mjs [SERVER.js]
// The server has to listen on port 3000, which is the sandbox's own. Without SERVER.js, a tiny one is tested.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const name = `test-server-${process.pid}`;
const server = process.argv[2]
  ? readFileSync(process.argv[2])
  : `require("http").createServer((request, response) => response.end("hello")).listen(3000);`;
const test = `
  const get = () => fetch("http://127.0.0.1:3000/").catch(() => new Promise((go) => setTimeout(go, 50)).then(get));
  get().then(async (response) => {
    console.log(response.status, await response.text());
    process.exitCode = response.ok ? 0 : 1;
  });`;

/**
 * Runs cleat with an array of arguments, which no shell reads.
 * @param {string[]} args
 */
function cleat(args) {
  const { error, status } = spawnSync("cleat", args, { stdio: ["ignore", "inherit", "inherit"] });
  if (error) throw error;
  if (status !== 0) throw new Error(`cleat ${args[0]} failed`);
}

/**
 * Runs a command in the sandbox, and returns its output. The exit status cannot tell a command's failure from
 * cleat's, but the report can. It comes through descriptor 3, which the command does not get and so cannot forge.
 * @param {string[]} command
 * @param {{options?: string[], input?: string | Buffer}} [settings]
 * @returns {string}
 */
function run(command, { options = [], input = "" } = {}) {
  const args = ["sandbox", "--in", name, "--report", "/dev/fd/3", "--output-limit", "64K", ...options];
  const { error, output } = spawnSync("cleat", [...args, "--", ...command], {
    input,
    stdio: ["pipe", "pipe", "inherit", "pipe"],
  });
  if (error) throw error;
  const report = JSON.parse(String(output[3]));
  if (report.outcome === "error") throw new Error(`${report.error.code}: ${report.error.message}`);
  if (report.outcome !== "exited") throw new Error(`${report.outcome}: ${output[1]}`);
  if (report.exitCode !== 0) throw new Error(`exit code ${report.exitCode}: ${output[1]}`);
  return String(output[1]);
}

function main() {
  // If this script is killed, the idle timeout removes the sandbox. Node.js is shared, as it may be outside /usr.
  cleat(["sandbox", "--keep", name, "--idle-timeout", "1m", "--ro", `${process.execPath}:/node`]);
  try {
    // This has no timeout, which would also end the server that it leaves in the background.
    run(["sh", "-c", "cat >/tmp/server.js; /node /tmp/server.js &"], { input: server });
    process.stdout.write(run(["/node", "-e", test], { options: ["--timeout", "20s"] }));
  } finally {
    cleat(["delete", "--force", name]);
  }
}

try {
  main();
} catch (error) {
  console.error(`test-server: ${String(error instanceof Error ? error.message : error).trim()}`);
  process.exitCode = 1;
}
