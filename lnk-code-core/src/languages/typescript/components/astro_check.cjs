// Does what `astro check --noSync` does, and prints the problems as ESLint does, with an entry for each file checked.

const { createRequire } = require("node:module");
const { fileURLToPath } = require("node:url");

/**
 * @typedef {{line: number, character: number}} Position
 * @typedef {{severity?: number, message: string, code?: string | number, range: {start: Position, end: Position}}} Diagnostic
 */

/** @param {Diagnostic} diagnostic */
function convert({ severity, message, code, range: { start, end } }) {
  return {
    ruleId: code?.toString(),
    severity: severity === 2 ? 1 : 2,
    message,
    line: start.line + 1,
    column: start.character + 1,
    endLine: end.line + 1,
    endColumn: end.character + 1,
  };
}

async function main() {
  const load = createRequire(createRequire(`${process.cwd()}/`).resolve("@astrojs/check"));
  const { AstroCheck } = load("@astrojs/language-server");
  const checker = new AstroCheck(process.cwd(), load.resolve("typescript"), undefined);
  const { status, fileResult } = await checker.lint({});
  if (status !== "completed") {
    throw new Error(`The check ended as ${status}.`);
  }
  /** @type {Map<string, Diagnostic[]>} */
  const found = new Map(checker.linter.getRootFileNames().map((/** @type {string} */ file) => [file, []]));
  for (const { fileUrl, errors } of fileResult) {
    found.set(fileURLToPath(fileUrl), errors);
  }
  const results = [...found].map(([filePath, all]) => ({
    filePath,
    messages: all.filter(({ severity = 1 }) => severity <= 2).map(convert),
  }));
  console.log(JSON.stringify(results));
}

main();
