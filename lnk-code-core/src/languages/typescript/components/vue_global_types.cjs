// Vue's tools from 2.1 to 3.1 write their global types into the project's node_modules, and without them give false
// errors. This moves that folder to a temporary one.

{
  const fs = require("node:fs");
  const inProject = /^.*\/node_modules\/\.vue-global-types(?=\/|$)/;
  /** @type {string | undefined} */
  let elsewhere;
  const moved = () => (elsewhere ??= fs.mkdtempSync(`${require("node:os").tmpdir()}/vue-global-types-`));
  for (const name of ["mkdirSync", "openSync", "readFileSync", "statSync", "writeFileSync"]) {
    const original = Reflect.get(fs, name);
    Reflect.set(fs, name, (/** @type {unknown} */ path, /** @type {unknown[]} */ ...rest) =>
      original(typeof path === "string" ? path.replace(inProject, moved) : path, ...rest),
    );
  }
  process.on("exit", () => elsewhere && fs.rmSync(elsewhere, { recursive: true }));
}
