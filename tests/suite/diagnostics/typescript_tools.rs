//! The linters and the frameworks' checkers that a TypeScript project brings, and Deno.

use lnk_code_core::{Scope, ServerPool, Target};
use lnk_testkit::require_program;

use crate::support::{Project, Server, check, confirmed, options};

const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "lib": ["es2020", "dom"], "target": "es2020",
    "module": "preserve", "jsx": "preserve", "types": [], "skipLibCheck": true, "noEmit": true}, "include": ["src"]}"#;

/// A project with the packages that `scripts/install-tools` put in the folder that this variable names.
fn with_packages(variable: &str, fixture: &str) -> Project {
    let project = project!(Server::TypescriptLanguageServer, fixture);
    let folder = std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: run scripts/install-tools"));
    project.shell(&format!("cp -R '{folder}/node_modules' ."));
    project.write("tsconfig.json", TSCONFIG);
    project.with_checkers()
}

#[test]
fn each_linter_runs_as_the_scripts_run_it() {
    for linter in ["eslint", "biome", "oxlint"] {
        require_program(linter);
    }
    let project = project!(
        Server::Tsc,
        r#"
        //- package.json
        {"scripts": {"lint": "eslint src --max-warnings 0"}}
        //- eslint.config.mjs
        export default [{ ignores: ["src/old.js"] }, { rules: { "no-debugger": "warn" } }];
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"], "allowJs": true, "noEmit": true}}
        //- src/[id].js
        export const face = "😀"; debugger;
        //- src/old.js
        debugger;
        //- scripts/tool.js
        debugger;
        "#,
    )
    .with_checkers();
    let found = r#"src/[id].js: export const face = "😀"; ‸debugger;"#;
    check(&project.errors(), found);
    check(&project.errors_in("src/[id].js"), found);
    check(&project.errors_in("src/old.js"), "");
    project.write("eslint.config.mjs", "export default [{ rules: { nope: 2 } }];");
    project.check_gap(".", &["eslint failed", "nope"]);
    project.write("eslint.config.mjs", "import 'eslint-plugin-absent';\nexport default [];");
    project.check_gap(".", &["eslint failed", "eslint-plugin-absent"]);
    project.shell("rm eslint.config.mjs");
    project.check_gap(".", &["eslint failed", "eslint.config"]);

    project.write("package.json", r#"{"scripts": {"lint": "oxlint -D no-debugger src"}}"#);
    project.write(".oxlintrc.json", r#"{"ignorePatterns": ["src/old.js"]}"#);
    check(&project.errors(), found);
    check(&project.errors_in("src/[id].js"), found);
    check(&project.errors_in("src/old.js"), "");
    project.write(".oxlintrc.json", "{");
    project.check_gap(".", &["oxlint failed"]);

    project.shell("rm .oxlintrc.json");
    project.write("package.json", r#"{"scripts": {"lint": "biome check --write src"}}"#);
    project.write("biome.json", r#"{"files": {"includes": ["**", "!src/old.js"]}}"#);
    check(&project.errors(), found);
    check(&project.errors_in("src/[id].js"), found);
    check(&project.errors_in("src/old.js"), "");
    // By default it stops at 20.
    project.write("src/[id].js", "debugger;\n".repeat(30));
    assert_eq!(project.errors().lines().count(), 30);
    project.write("biome.json", r#"{"filez": {}}"#);
    project.check_gap(".", &["biome failed", "filez"]);
}

#[test]
fn every_script_of_a_workspace_that_checks_counts_and_no_other() {
    require_program("eslint");
    require_program("biome");
    let project = project!(
        Server::Tsc,
        r#"
        //- package.json
        {"workspaces": ["a"]}
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"], "allowJs": true, "noEmit": true}}
        //- eslint.config.mjs
        export default [{ rules: { "no-debugger": 2 } }];
        //- a/package.json
        {"scripts": {"lint": "eslint 'src/**/*.@(js|jsx)'", "fix": "eslint --fix ."}}
        //- a/src/one.js
        debugger;
        //- a/test/two.js
        debugger;
        //- tools/three.js
        debugger;
        "#,
    )
    .with_checkers();
    check(&project.errors(), "a/src/one.js: ‸debugger;");
    project.write("package.json", r#"{"workspaces": ["a"], "scripts": {"lint": "eslint a"}}"#);
    check(&project.errors(), "a/src/one.js: ‸debugger;\na/test/two.js: ‸debugger;");

    project.shell("rm -r eslint.config.mjs a; echo {} > biome.json; echo 'a { colr: red; }' > a.css");
    project.write("package.json", r#"{"scripts": {"format": "biome format ."}}"#);
    check(&project.errors(), "");
    project.write("package.json", r#"{"scripts": {"lint": "biome lint ."}}"#);
    check(&project.errors(), "a.css: a { ‸colr: red; }\ntools/three.js: ‸debugger;");
}

#[test]
fn an_eslint_rule_that_reads_another_file_follows_an_edit_to_it() {
    require_program("eslint");
    let project = project!(
        Server::Tsc,
        r#"
        //- package.json
        {}
        //- eslint.config.mjs
        import { readFileSync } from "node:fs";
        const create = (context) => ({
          ImportDeclaration(node) {
            if (readFileSync(node.source.value, "utf8").includes("old")) context.report({ node, message: "old" });
          },
        });
        export default [{ files: ["cart.js"], plugins: { own: { rules: { fresh: { create } } } }, rules: { "own/fresh": 2 } }];
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"], "allowJs": true, "noEmit": true}, "include": ["*.js"]}
        //- price.js
        export const rate = "new";
        //- cart.js
        import "./price.js";
        "#,
    )
    .with_checkers();
    check(&project.errors(), "");
    project.replace("price.js", "new", "old");
    check(&project.errors(), r#"cart.js: ‸import "./price.js";"#);
}

#[test]
fn vue_components_are_checked_searched_and_renamed_in() {
    let project = with_packages(
        "LNK_TEST_VUE",
        r#"
        //- package.json
        {"dependencies": {"vue": "3"}, "devDependencies": {"vue-tsc": "3"}}
        //- src/price.ts
        export const gross = (net: number) => net * 2;
        //- src/main.ts
        export { default as App } from "./App.vue";
        //- src/Tag.vue
        <script setup lang="ts">
        import { gross } from "./price";
        defineProps<{ net: number }>();
        </script>
        <template><b>{{ gross(net) }}</b></template>
        //- src/App.vue
        <script setup lang="ts">
        import Tag from "./Tag.vue";
        </script>
        <template><Tag :net="1" /></template>
        "#,
    );
    check(&project.errors(), "");
    let patch = confirmed(project.workspace().rename(&Target::symbol("gross"), "taxed", &options()));
    project.apply(&patch.diff);
    assert!(project.read("src/Tag.vue").contains("{{ taxed(net) }}"), "{}", patch.diff);

    project.replace("src/App.vue", r#":net="1""#, r#"net="1""#);
    project.write("src/New.vue", "<template><p><b></p></template>");
    check(
        &project.errors(),
        r#"
        src/App.vue: <template><Tag ‸net="1" /></template>
        src/New.vue: <template><p>‸<b></p></template>
        "#,
    );
    project.shell("rm src/New.vue src/App.vue");
    check(&project.errors(), r#"src/main.ts: export { default as App } from ‸"./App.vue";"#);
}

#[test]
fn svelte_components_are_checked_with_what_imports_them() {
    let project = with_packages(
        "LNK_TEST_SVELTE",
        r#"
        //- package.json
        {"devDependencies": {"svelte": "5"}, "scripts": {"check": "svelte-check --tsconfig tsconfig.json"}}
        //- src/main.ts
        import { size } from "./Tag.svelte";
        export const wide: string = size;
        //- src/Tag.svelte
        <script module lang="ts">export const size = 1;</script>
        <b>{size.length}</b>
        //- drafts/Old.svelte
        <b>old</b>
        "#,
    );
    check(&project.errors(), "src/Tag.svelte: <b>{size.‸length}</b>\nsrc/main.ts: export const ‸wide: string = size;");

    project.write("src/Tag.svelte", "<script module>export const size = '';</script>\n");
    project.write("svelte.config.js", "throw new Error('no adapter');");
    let answer = project.workspace().diagnostics(&Scope::all(), &options()).unwrap();
    assert!(format!("{answer:?}").contains("no adapter"), "{answer:#?}");
}

/// Astro is large and slow, so this runs only on request: `scripts/test astro`.
#[test]
fn astro_components_are_checked_searched_and_renamed_in() {
    let project = with_packages(
        "LNK_TEST_ASTRO",
        r#"
        //- package.json
        {"type": "module", "dependencies": {"astro": "5", "@astrojs/check": "0.9"}}
        //- src/price.ts
        export const gross = (net: number) => net * 2;
        //- src/pages/index.astro
        ---
        import { gross } from "../price";
        ---
        <b>{gross(1)}</b>
        "#,
    );
    check(&project.errors(), "");
    let patch = confirmed(project.workspace().rename(&Target::symbol("gross"), "taxed", &options()));
    project.apply(&patch.diff);
    assert!(patch.verified && project.read("src/pages/index.astro").contains("{taxed(1)}"), "{}", patch.diff);

    project.replace("src/price.ts", "(net: number) => net * 2", "(net: string) => net");
    check(&project.errors(), "src/pages/index.astro: <b>{taxed(‸1)}</b>");
}

#[test]
fn a_deno_project_gets_deno() {
    require_program("deno");
    let project = project!(
        Server::Tsc,
        r#"
        //- deno.json
        {"exclude": ["old"]}
        //- greet.ts
        export const greet = (name: string) => name;
        //- main.ts
        import { greet } from "./greet.ts";
        greet(Deno.cwd());
        //- old/main.ts
        nope();
        "#,
    );
    project.shell("rm tsconfig.json");
    let workspace = ServerPool::builder().build().unwrap().workspace(&project.root).unwrap();
    let errors = || project.listed(&confirmed(workspace.diagnostics(&Scope::all(), &options())));
    check(&errors(), "");
    project.replace("greet.ts", "string", "number");
    check(&errors(), "main.ts: greet(‸Deno.cwd());");
    assert_eq!(confirmed(workspace.references(&Target::symbol("greet"), &options())).total, 3);

    project.write("main.ts", "import 'npm:clock@1';\n");
    let answer = workspace.diagnostics(&Scope::all(), &options()).unwrap();
    assert_eq!(answer.parts().0.gaps()[0].fix(), Some("deno check ."), "{answer:#?}");
    project.check_gap(".", &["Deno project"]);
}
