// A tsserver plugin that reads components with the tools that each project has installed for its own checks.

const { createRequire } = require("node:module");

/**
 * @typedef {typeof import("typescript")} TypeScript
 * @typedef {import("typescript").server.PluginModule} Plugin
 * @typedef {import("typescript").server.Project} Project
 */

/**
 * Loads modules as the last of these packages would, where each is a dependency of the one before.
 * @param {string} from
 * @param {string[]} packages
 */
function requireVia(from, ...packages) {
  return packages.reduce((load, name) => createRequire(load.resolve(name)), createRequire(from));
}

/** @type {(typescript: TypeScript, config: string) => Plugin} */
function vue(typescript, config) {
  const load = requireVia(config, "vue-tsc");
  const core = load("@vue/language-core");
  const { createLanguageServicePlugin } = load("@volar/typescript/lib/quickstart/createLanguageServicePlugin");
  return createLanguageServicePlugin((/** @type {TypeScript} */ ts, /** @type {{project: Project}} */ { project }) => {
    const options = project.getCompilerOptions();
    const { vueOptions } = core.createParsedCommandLine(ts, ts.sys, config);
    const asFileName = (/** @type {string} */ id) => id;
    if (core.createRootFileChecker) {
      // Version 2.0 declares its global types in one of the components.
      const isRoot = core.createRootFileChecker(() => project.getProjectVersion(), () => project.getRootFiles(), true);
      return { languagePlugins: [core.createVueLanguagePlugin2(ts, asFileName, isRoot, options, vueOptions)] };
    }
    if (core.createGlobalTypesWriter) {
      vueOptions.globalTypesPath = core.createGlobalTypesWriter(vueOptions, ts.sys.writeFile);
    }
    core.writeGlobalTypes?.(vueOptions, ts.sys.writeFile);
    return { languagePlugins: [core.createVueLanguagePlugin(ts, options, vueOptions, asFileName)] };
  })({ typescript });
}

/** @type {(typescript: TypeScript, config: string) => Plugin} */
function astro(typescript, config) {
  const load = requireVia(config, "@astrojs/check", "@astrojs/language-server");
  const { URI } = load("vscode-uri");
  const byUri = load("./core/index.js").getAstroLanguagePlugin();
  const byFileName = {
    typescript: { ...byUri.typescript, getExtraServiceScripts: undefined },
    getLanguageId: (/** @type {string} */ file) => byUri.getLanguageId(URI.file(file)),
    createVirtualCode: (/** @type {string} */ file, /** @type {unknown[]} */ ...rest) =>
      byUri.createVirtualCode(URI.file(file), ...rest),
  };
  const volar = createRequire(load.resolve("@volar/kit"));
  const { createLanguageServicePlugin } = volar("@volar/typescript/lib/quickstart/createLanguageServicePlugin");
  return createLanguageServicePlugin(() => ({ languagePlugins: [byFileName] }))({ typescript });
}

/** @type {(typescript: TypeScript, config: string) => Plugin} */
function svelte(typescript, config) {
  return requireVia(config)("typescript-svelte-plugin")({ typescript });
}

/** @type {import("typescript").server.PluginModuleFactory} */
module.exports = ({ typescript }) => {
  /** @type {Map<string, Plugin | undefined>} */
  const plugins = new Map();

  /** @param {Project} project */
  function pluginOf(project) {
    const config = project.getProjectName();
    if (!plugins.has(config) && project.projectKind === typescript.server.ProjectKind.Configured) {
      plugins.set(config, undefined);
      for (const framework of [astro, vue, svelte]) {
        try {
          plugins.set(config, framework(typescript, config));
          break;
        } catch {
          // The project does not have this framework's tools.
        }
      }
    }
    return plugins.get(config);
  }

  return {
    create: (info) => pluginOf(info.project)?.create(info) ?? info.languageService,
    getExternalFiles: (project, level) => pluginOf(project)?.getExternalFiles?.(project, level) ?? [],
  };
};
