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
        vitest.config.ts: export const ‸retries: number = "outside every tsconfig";
        "#,
    );
    project.replace("tsconfig.json", "\"strict\": true", "\"strict\": false");
    let found = confirmed(project.workspace().diagnostics(&Scope::file("src/app.ts"), &options()));
    assert_eq!(project.listed(&found), "", "hints about unused names are hidden");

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
