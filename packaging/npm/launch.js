// Runs the binary of this platform's package as if it had been started directly.

import { accessSync, constants } from "node:fs";
import { createRequire } from "node:module";

/** @param {string} name What the binary is called as, which chooses its mode. */
export function launch(name) {
  if (!process.execve) fail(`better-mcp needs Node.js 26 or later on Linux or macOS, and this is ${process.version}.`);
  // The binary takes over this process, so no Node stays in memory for each agent.
  process.execve(findBinary(), [name, ...process.argv.slice(2)], process.env);
}

function findBinary() {
  const platformPackage = `better-mcp-${process.platform}-${process.arch}`;
  try {
    const binary = createRequire(import.meta.url).resolve(`${platformPackage}/better-mcp`);
    accessSync(binary, constants.X_OK);
    return binary;
  } catch {
    return fail(
      `The package ${platformPackage}, which holds the binary, is missing or damaged. Install again without ` +
        "--omit=optional. There are binaries for Linux with glibc and for macOS, on x64 and arm64; on Windows use WSL.",
    );
  }
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}
