#!/usr/bin/env node
// Runs the binary from this platform's package, and ends as it does.
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;

/** @type {NodeJS.Signals[]} */
const FORWARDED = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

/**
 * Exits as the binary does when it has no answer, since 1 means that errors were found.
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`lnk-link-code: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function findBinary() {
  const name = `lnk-link-code-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/lnk-link-code`);
  } catch {
    return fail(
      `the package ${name} is not installed. Install again without --omit=optional. ` +
        "There are packages for Linux with glibc and for macOS, on x64 and arm64. On Windows, use WSL",
    );
  }
}

// Before the child starts, so that no signal can end the launcher alone. Node runs the handlers only after this script.
for (const signal of FORWARDED) {
  process.on(signal, () => child.kill(signal));
}
const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => {
  // A killed child has no code, which Node would turn into 0: a clean answer.
  process.exit(signal ? 128 + signals[signal] : (code ?? 2));
});
