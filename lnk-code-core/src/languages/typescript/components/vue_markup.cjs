// Compiles the Vue components that stdin lists with the project's own Vue, and prints their errors as ESLint does.

const { readFileSync } = require("node:fs");
const load = require("node:module").createRequire(`${process.cwd()}/`);

/** @typedef {{line: number, column: number}} Position */

/**
 * Blanks all before a block, so that a place in it is a place in the file.
 * @param {string} source
 * @param {{content: string, loc: {start: {offset: number}}}} block
 */
function inPlace(source, block) {
  return source.slice(0, block.loc.start.offset).replace(/[^\n]/g, " ") + block.content;
}

/**
 * @param {string} filename
 * @returns {{message: string, loc?: {start: Position}}[]}
 */
function errorsOf(filename) {
  const compiler = load("vue/compiler-sfc");
  const source = readFileSync(filename, "utf8").replace(/^\uFEFF/, "");
  const { descriptor, errors } = compiler.parse(source, { filename, sourceMap: false });
  if (errors.length > 0) {
    return errors;
  }
  const scripts = [descriptor.script, descriptor.scriptSetup].filter(Boolean);
  for (const script of scripts.filter((script) => !script.lang)) {
    try {
      compiler.babelParse(inPlace(source, script), { sourceType: "module", plugins: ["jsx", "decorators-legacy"] });
    } catch (thrown) {
      const { message, loc } = /** @type {{message: string, loc: Position}} */ (thrown);
      errors.push({ message, loc: { start: { line: loc.line, column: loc.column + 1 } } });
    }
  }
  const { template } = descriptor;
  if (template && !template.lang && !template.src) {
    const compilerOptions = { expressionPlugins: scripts.some(({ lang }) => /^tsx?$/.test(lang)) ? ["typescript"] : [] };
    errors.push(...compiler.compileTemplate({ source: inPlace(source, template), filename, id: "", compilerOptions }).errors);
  }
  return errors;
}

// Vue 2 has another compiler, which gives no places.
const isVue2 = load("vue/package.json").version.startsWith("2.");
/** @type {string[]} */
const files = isVue2 ? [] : JSON.parse(readFileSync(0, "utf8"));
const results = files.map((filePath) => ({
  filePath,
  messages: errorsOf(filePath).map(({ message, loc }) => ({ severity: 2, message, ...loc?.start })),
}));
console.log(JSON.stringify(results));
