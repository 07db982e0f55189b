//! TypeScript checks a file by the tsconfig that owns it.

use lnk_code_core::{Scope, Severity};

use crate::support::{Server, check, confirmed, options};

on_servers!(each_file_is_checked_by_its_own_configuration: typescript_language_server, tsc);
fn each_file_is_checked_by_its_own_configuration(server: Server) {
    let project = project!(
        server,
        r#"
        //- package.json
        {}
        //- tsconfig.json
        {"compilerOptions": {"strict": true, "jsx": "preserve", "lib": ["es5"], "allowJs": true, "checkJs": true,
            "noEmit": true}, "include": ["src"]}
        //- vitest.config.ts
        export const retries: number = "outside every tsconfig";
        //- src/app.ts
        export function first(all) { const unused = 1; return all[0]; }
        //- src/view.tsx
        declare global { namespace JSX { interface IntrinsicElements { b: {} } } }
        export const view = <b>{missing}</b>;
        //- src/old.jsx
        export const old = <b>{absent}</b>;
        "#,
    );
    assert_eq!(
        project.errors_in("vitest.config.ts"),
        "vitest.config.ts: export const ‸retries: number = \"outside every tsconfig\";"
    );
    check(
        &project.errors(),
        r#"
        src/app.ts: export function first(‸all) { const unused = 1; return all[0]; }
        src/old.jsx: export const old = <b>{‸absent}</b>;
        src/view.tsx: export const view = <b>{‸missing}</b>;
        "#,
    );
    project.replace("tsconfig.json", "\"strict\": true", "\"strict\": false");
    let found = confirmed(project.workspace().diagnostics(&Scope::file("src/app.ts"), &options()));
    assert_eq!(project.listed(&found), "", "hints about unused names are hidden");

    project.replace("tsconfig.json", "\"strict\": false", "\"noUnusedLocals\": true, \"strict\": false");
    check(
        &project.errors_in("src/app.ts"),
        "src/app.ts: export function first(all) { const ‸unused = 1; return all[0]; }",
    );

    project.replace("tsconfig.json", "\"strict\": false", "\"strictt\": true");
    project.check_gap("src/app.ts", &["tsconfig.json has errors", "strictt"]);
}

on_servers!(packages_and_folders_may_come_and_go: typescript_language_server, tsc);
fn packages_and_folders_may_come_and_go(server: Server) {
    let project = project!(server, "//- app.ts\nimport { one } from '@shop/sums';\nexport const total: number = one;");
    check(&project.errors(), "app.ts: import { one } from ‸'@shop/sums';");
    project.write("node_modules/@shop/sums/index.d.ts", "export declare const one: number;\n");
    check(&project.errors(), "");

    project.write("../parts/deep/part.ts", "export const wrong: number = '';\n");
    project.shell("mv ../parts parts");
    check(&project.errors(), "parts/deep/part.ts: export const ‸wrong: number = '';");
    project.shell("mv parts '[id]'; rm app.ts");
    check(&project.errors(), "[id]/deep/part.ts: export const ‸wrong: number = '';");

    project.write("LOUD.TS", "export const wrong: number = '';\n");
    let loud = project.workspace().diagnostics(&Scope::file("LOUD.TS"), &options().severity(Severity::Error));
    assert!(loud.unwrap().complete().map_or(true, |found| found.errors == 1), "an upper-case extension is not clean");
}

on_servers!(an_edit_in_one_package_breaks_another: typescript_language_server, tsc);
fn an_edit_in_one_package_breaks_another(server: Server) {
    let project = project!(
        server,
        r#"
        //- package.json
        {"workspaces": ["packages/*"]}
        //- packages/sums/package.json
        {"name": "sums", "types": "index.ts"}
        //- packages/sums/tsconfig.json
        {"compilerOptions": {"lib": ["es5"]}}
        //- packages/sums/index.ts
        export const one = 1;
        //- packages/till/tsconfig.json
        {"compilerOptions": {"lib": ["es5"], "module": "preserve"}}
        //- packages/till/index.ts
        import { one } from 'sums';
        export const total: number = one;
        "#,
    );
    project.shell("mkdir node_modules; ln -s ../packages/sums node_modules/sums");
    check(&project.errors(), "");
    project.replace("packages/sums/index.ts", "1", "''");
    check(&project.errors(), "packages/till/index.ts: export const ‸total: number = one;");
}

on_servers!(a_file_is_checked_under_the_configuration_that_includes_or_names_it: typescript_language_server, tsc);
fn a_file_is_checked_under_the_configuration_that_includes_or_names_it(server: Server) {
    let project = project!(
        server,
        r#"
        //- package.json
        {}
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"], "module": "preserve", "paths": {"@/*": ["./src/*"]}}, "include": ["src"]}
        //- tsconfig.test.json
        {"extends": "./tsconfig.json", "include": ["test"]}
        //- tsconfig.tidy.json
        {"extends": "./tsconfig.json", "compilerOptions": {"noUnusedParameters": true}}
        //- src/sum.ts
        export const sum = (a: number, b: number) => a;
        //- test/sum.ts
        import { sum } from "@/sum";
        sum(1, "2");
        //- test/fixtures/tsconfig.json
        {"compilerOptions": {"lib": ["es5"]}, "files": ["broken.ts"]}
        //- test/fixtures/broken.ts
        export const one = 1;
        "#,
    );
    check(&project.errors(), r#"test/sum.ts: sum(1, ‸"2");"#);
    project.replace("src/sum.ts", "b: number", "b: string");
    check(&project.errors(), "");

    let unused = "src/sum.ts: export const sum = (a: number, ‸b: string) => a;";
    project.write("package.json", r#"{"scripts": {"check": "tsc --noEmit -p tsconfig.tidy.json"}}"#);
    check(&project.errors_in("src"), unused);

    project.write(".lnk-code.toml", "languages.typescript.tsconfigs = ['tsconfig.json']");
    project.replace("test/sum.ts", r#""2""#, "2");
    check(&project.errors(), "");
    project.check_gap("test/sum.ts", &["none of the `tsconfigs`"]);
}

on_servers!(generated_and_linked_files_are_followed: typescript_language_server, tsc);
fn generated_and_linked_files_are_followed(server: Server) {
    let project = project!(
        server,
        r#"
        //- .gitignore
        built
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"], "module": "preserve"}, "include": ["src", ".next/types/*.ts"]}
        //- node_modules/orm/index.d.ts
        export * from "../.client/index";
        //- node_modules/.client/index.d.ts
        export declare const title: string;
        //- shared/count.ts
        export const count = 1;
        //- src/app.ts
        import { count } from "./linked/count";
        export const total: number = count;
        "#,
    );
    project.shell("ln -s ../shared src/linked");
    check(&project.errors(), "");
    project.replace("shared/count.ts", "1", "''");
    check(&project.errors(), "src/app.ts: export const ‸total: number = count;");

    project.write("src/app.ts", "import { title } from 'orm';\nexport const name: string = title;\n");
    check(&project.errors(), "");
    project.replace("node_modules/.client/index.d.ts", "string", "number");
    check(&project.errors(), "src/app.ts: export const ‸name: string = title;");

    project.write("src/app.ts", "export const page = 1;\n");
    project.write(".next/types/page.ts", "import { page } from '../../src/app';\nconst route: string = page;\n");
    project.write("src/built/api.ts", "export const api: string = 1;\n");
    check(
        &project.errors(),
        ".next/types/page.ts: const ‸route: string = page;\nsrc/built/api.ts: export const ‸api: string = 1;",
    );
}

on_servers!(a_fault_of_the_set_up_is_one_gap_and_no_false_error: typescript_language_server, tsc);
fn a_fault_of_the_set_up_is_one_gap_and_no_false_error(server: Server) {
    let project = project!(
        server,
        r#"
        //- package.json
        {"devDependencies": {"clock": "1.0.0"}}
        //- pnpm-lock.yaml
        //- tsconfig.json
        {"extends": "./base", "compilerOptions": {"lib": ["es5"], "module": "preserve", "strict": true}}
        //- base.json
        {}
        //- app.ts
        import { each } from "clock";
        each(hour => hour);
        "#,
    );
    check(&project.check_gap(".", &["not all installed", "pnpm install"]), "");
    project.write("node_modules/clock/index.d.ts", "export function each(f: (hour: number) => void): void;");
    check(&project.errors(), "");

    for (base, phrase) in [
        (r#"{"extends": "./gone.json"}"#, "gone.json"),
        (r#"{"compilerOptions": {"types": ["nope"]}}"#, "nope"),
        (r#"{"compilerOptions": {"strictt": true}}"#, "strictt"),
    ] {
        project.write("base.json", base);
        project.check_gap("app.ts", &["has errors", phrase]);
    }
}

on_servers!(a_large_script_is_read: typescript_language_server);
fn a_large_script_is_read(server: Server) {
    let project = project!(
        server,
        r#"
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"], "allowJs": true, "noEmit": true}}
    "#
    );
    project.write("large.js", format!("let = ;\n/*{}*/", "x".repeat(4 << 20)));
    check(&project.errors(), "large.js: let = ‸;");
}

on_servers!(an_edit_is_followed_into_every_file_that_can_see_it: typescript_language_server);
fn an_edit_is_followed_into_every_file_that_can_see_it(server: Server) {
    let project = project!(
        server,
        r#"
        //- price.ts
        export function declared(): number { return 1; }
        export function inferred() { return 2; }
        export class Till { private float = 3; }
        export type Unit = number;
        //- narrowed.ts
        let rate: number | undefined;
        rate = 1;
        export const read = () => rate;
        export function reset(): void { /* reset */ }
        //- index.ts
        export * from "./price";
        //- ambient.ts
        export {};
        declare global { const UNIT: import("./price").Unit; }
        //- script.ts
        const SHARED = 4;
        //- a.ts
        import { inferred } from "./index";
        export const a: number = inferred();
        //- b.ts
        import { Till } from "./index";
        export const b: number = new Till()["float"];
        //- c.ts
        export const c: number = UNIT;
        //- d.ts
        export const d: number = SHARED;
        //- e.ts
        import { read } from "./narrowed";
        export const e: number = read();
        "#
    );
    let broken = || project.errors().lines().map(|line| line.split(':').next().unwrap().to_owned()).collect::<Vec<_>>();
    assert_eq!(broken(), [""; 0]);
    for (file, old, new, expected) in [
        ("price.ts", "return 1", "return '1'", "price.ts"),
        ("price.ts", "return 2", "return '2'", "a.ts"),
        ("price.ts", "float = 3", "float = '3'", "b.ts"),
        ("price.ts", "Unit = number", "Unit = string", "c.ts"),
        ("script.ts", "= 4", "= '4'", "d.ts"),
        ("script.ts", "const SHARED", "export const SHARED", "d.ts"),
        ("narrowed.ts", "/* reset */", "rate = undefined;", "e.ts"),
    ] {
        project.replace(file, old, new);
        assert_eq!(broken(), [expected], "{new}");
        project.replace(file, new, old);
        assert_eq!(broken(), [""; 0], "{old}");
    }
}

on_servers!(a_nested_tsconfig_does_not_hide_the_one_that_the_script_names: typescript_language_server, tsc);
fn a_nested_tsconfig_does_not_hide_the_one_that_the_script_names(server: Server) {
    let project = project!(
        server,
        r#"
        //- package.json
        {"scripts": {"check": "tsc"}}
        //- tsconfig.json
        {"compilerOptions": {"strict": true, "lib": ["es5"]}, "include": ["src"]}
        //- src/a.ts
        export {};
        //- src/templates/tsconfig.json
        {"compilerOptions": {"strict": false}}
        //- src/templates/b.ts
        export const same = (it) => it;
        "#
    );
    check(&project.errors(), "src/templates/b.ts: export const same = (‸it) => it;");
}

on_servers!(an_untyped_module_may_go_and_a_private_member_may_change: typescript_language_server, tsc);
fn an_untyped_module_may_go_and_a_private_member_may_change(server: Server) {
    let project = project!(
        server,
        r#"
        //- package.json
        {"scripts": {"check": "tsc -p app/tsconfig.app.json"}}
        //- tsconfig.json
        {"compilerOptions": {"strict": false, "lib": ["es5"]}, "files": ["a.ts"]}
        //- a.ts
        export { old } from "./legacy";
        //- legacy.js
        export const old = 1;
        //- app/tsconfig.app.json
        {"compilerOptions": {"strict": true, "lib": ["es5"]}}
        //- app/till.ts
        export class Till { private float: number = 1; }
        //- app/b.ts
        import { Till } from "./till";
        export const b: number = new Till()["float"];
        "#
    );
    check(&project.errors(), "");
    project.replace("app/till.ts", "= 1", "= 2");
    check(&project.errors(), "");
    project.replace("app/till.ts", "number = 2", "string = ''");
    project.shell("rm legacy.js");
    check(
        &project.errors(),
        r#"
        a.ts: export { old } from ‸"./legacy";
        app/b.ts: export const ‸b: number = new Till()["float"];
        "#,
    );
}
