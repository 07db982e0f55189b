// Tests the launcher, with a shell as the platform's binary.
"use strict";

const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");

const packages = fs.mkdtempSync(path.join(os.tmpdir(), "launcher-"));
const binary = path.join(packages, `lnk-link-code-${process.platform}-${process.arch}`, "lnk-link-code");
fs.mkdirSync(path.dirname(binary));
fs.symlinkSync("/bin/sh", binary);
after(() => fs.rmSync(packages, { recursive: true }));

const launcher = path.join(__dirname, "launcher.js");
const env = { ...process.env, NODE_PATH: packages };

test("arguments, input, output and the exit code pass through", () => {
  const command = [launcher, "-c", 'cat; echo "$0"; exit 3', "a b"];
  const result = spawnSync(process.execPath, command, { env, input: "in ", encoding: "utf8" });
  assert.deepEqual([result.stdout, result.status], ["in a b\n", 3]);
});

test("a killed binary is not a success", () => {
  assert.equal(spawnSync(process.execPath, [launcher, "-c", "kill -KILL $$"], { env }).status, 137);
});

test("a signal reaches the binary", async () => {
  const child = spawn(process.execPath, [launcher, "-c", "echo ready; exec cat"], { env });
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  assert.deepEqual(await once(child, "exit"), [143, null]);
});

test("a missing package is named", () => {
  const result = spawnSync(process.execPath, [launcher], { env: {}, encoding: "utf8" });
  assert.match(result.stderr, /the package lnk-link-code-\S+ is not installed/);
  assert.equal(result.status, 2);
});
