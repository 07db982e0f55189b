// A tsserver plugin that remembers which files have no type errors, until an edit can reach them.
//
// After any edit, tsserver itself checks every file again. The builder of `tsc --watch` would not, but it compares
// declaration files, which leave out private members and so can hide a change.

/**
 * @typedef {typeof import("typescript")} TypeScript
 * @typedef {import("typescript").Node} Node
 * @typedef {import("typescript").Program} Program
 * @typedef {import("typescript").SourceFile & {imports?: Node[]}} SourceFile
 */

/**
 * Whether another file can see what this one declares only by importing it. JavaScript can declare by assignment.
 * @param {TypeScript} ts
 * @param {SourceFile} file
 */
function isPlainModule(ts, file) {
  const declaresElsewhere = (/** @type {Node} */ node) =>
    ts.isNamespaceExportDeclaration(node) ||
    (ts.isModuleDeclaration(node) && (ts.isStringLiteral(node.name) || node.name.text === "global"));
  return /\.[cm]?tsx?$/.test(file.fileName) && ts.isExternalModule(file) && !file.statements.some(declaresElsewhere);
}

/**
 * The text, less the bodies that no other file's types can depend on: those of functions that declare their type.
 * @param {TypeScript} ts
 * @param {SourceFile} file
 */
function withoutBodies(ts, file) {
  const parts = [];
  let copied = 0;
  let hasVariables = false;
  /** @param {Node} node */
  function visit(node) {
    if (!ts.isFunctionLike(node)) {
      hasVariables ||= ts.isVariableDeclarationList(node) && !(node.flags & ts.NodeFlags.Const);
      ts.forEachChild(node, visit);
    } else if (node.type && "body" in node && node.body) {
      parts.push(file.text.slice(copied, node.body.pos));
      copied = node.body.end;
    }
  }
  visit(file);
  parts.push(file.text.slice(copied));
  // An assignment in any body changes how a variable is narrowed in the others.
  return hasVariables ? file.text : JSON.stringify(parts);
}

/**
 * These files, and all that lead to them by imports.
 * @param {Program} program
 * @param {SourceFile[]} files
 */
function withImporters(program, files) {
  const reached = new Set(files);
  if (reached.size === 0) {
    return reached;
  }
  const checker = program.getTypeChecker();
  /** @type {Map<SourceFile, SourceFile[]>} */
  const importers = new Map();
  for (const importer of /** @type {SourceFile[]} */ (program.getSourceFiles())) {
    for (const specifier of importer.imports ?? []) {
      for (const declaration of checker.getSymbolAtLocation(specifier)?.declarations ?? []) {
        const imported = declaration.getSourceFile();
        const known = importers.get(imported) ?? [];
        known.push(importer);
        importers.set(imported, known);
      }
    }
  }
  for (const file of reached) {
    importers.get(file)?.forEach((importer) => reached.add(importer));
  }
  return reached;
}

/**
 * The files whose errors may differ since the program had these texts. `undefined` stands for all.
 * @param {TypeScript} ts
 * @param {Program} program
 * @param {{fileName: string, text: string}[]} earlier
 */
function affectedFiles(ts, program, earlier) {
  const files = program.getSourceFiles();
  if (files.length !== earlier.length || files.some((file, index) => file.fileName !== earlier[index].fileName)) {
    return undefined;
  }
  const edited = [];
  const reshaped = [];
  for (const [index, file] of files.entries()) {
    if (file.text === earlier[index].text) {
      continue;
    }
    // tsserver moves the nodes of the old tree into the new one, so the old text is parsed again.
    const before = ts.createSourceFile(file.fileName, earlier[index].text, file.languageVersion);
    if (!isPlainModule(ts, before) || !isPlainModule(ts, file)) {
      return undefined;
    }
    edited.push(file);
    if (withoutBodies(ts, before) !== withoutBodies(ts, file)) {
      reshaped.push(file);
    }
  }
  const affected = [...edited, ...withImporters(program, reshaped)];
  return edited.length > 0 && affected.every((file) => isPlainModule(ts, file)) ? affected : undefined;
}

/** @type {import("typescript").server.PluginModuleFactory} */
module.exports = ({ typescript }) => ({
  create({ languageService }) {
    /** @type {Set<string>} */
    const clean = new Set();
    // A program holds all its types, so only what is compared is kept of it.
    /** @type {{program: WeakRef<Program>, options: object, texts: {fileName: string, text: string}[]} | undefined} */
    let last;

    /** @param {Program} program */
    function catchUp(program) {
      const options = program.getCompilerOptions();
      const affected = last?.options === options ? affectedFiles(typescript, program, last.texts) : undefined;
      if (affected) {
        affected.forEach((file) => clean.delete(file.fileName));
      } else {
        clean.clear();
      }
      const texts = program.getSourceFiles().map(({ fileName, text }) => ({ fileName, text }));
      last = { program: new WeakRef(program), options, texts };
    }

    /** @param {string} path */
    function getSemanticDiagnostics(path) {
      const program = languageService.getProgram();
      const name = program?.getSourceFile(path)?.fileName;
      if (!program || !name) {
        return languageService.getSemanticDiagnostics(path);
      }
      if (program !== last?.program.deref()) {
        catchUp(program);
      }
      const problems = clean.has(name) ? [] : languageService.getSemanticDiagnostics(path);
      if (problems.length === 0) {
        clean.add(name);
      }
      return problems;
    }

    return { ...languageService, getSemanticDiagnostics };
  },
});
