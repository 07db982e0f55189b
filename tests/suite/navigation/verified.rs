//! A diff is checked before it is given.

use std::os::unix::fs::symlink;

use lnk_code_core::Target;

use crate::support::{Server, confirmed, options};

on_servers!(a_rename_is_verified_unless_it_adds_an_error: pyright);
fn a_rename_is_verified_unless_it_adds_an_error(server: Server) {
    let project = project!(
        server,
        r#"
        //- sums.py
        def add(first: int) -> int: return first
        //- till.py
        from sums import add
        old: str = add
        class Tape:
            def write(self, text: str, /) -> None: ...
        print(add(1), file=Tape())
        "#
    );
    let before = project.errors();
    assert!(confirmed(project.workspace().rename(&Target::symbol("add"), "sum_up", &options())).verified);

    let answer = project.workspace().rename(&Target::symbol("Tape.write"), "put", &options()).unwrap();
    let (completeness, patch) = answer.parts();
    let [gap] = completeness.gaps() else { panic!("{answer:#?}") };
    assert!(gap.message().starts_with("the diff would add") && gap.detail().unwrap().starts_with("till.py:"), "{gap}");
    assert!(!patch.verified && patch.diff.contains("+    def put(self"));
    assert_eq!(project.errors(), before);
}

on_servers!(a_package_of_the_workspace_is_checked_with_the_diff_and_not_as_on_disk: typescript_language_server);
fn a_package_of_the_workspace_is_checked_with_the_diff_and_not_as_on_disk(server: Server) {
    let project = project!(
        server,
        r#"
        //- tsconfig.json
        {"extends": "base/tsconfig.json"}
        //- node_modules/base/tsconfig.json
        {"compilerOptions": {"strict": true, "lib": ["es5"], "module": "nodenext"}}
        //- node_modules/base/index.d.ts
        export const one: number;
        //- sums/index.ts
        export function add(first: number): number { return first; }
        //- till.ts
        import { one } from "base";
        import { add } from "sums";
        export const total = add(one);
        "#
    );
    symlink("../sums", project.root.join("node_modules/sums")).unwrap();
    let answer = project.workspace().rename(&Target::symbol_in("add", "sums/index.ts"), "plus", &options()).unwrap();
    assert!(answer.complete().is_ok_and(|patch| patch.verified), "{answer:#?}");
}

on_servers!(a_method_of_a_dependencys_trait_keeps_its_name: rust_analyzer);
fn a_method_of_a_dependencys_trait_keeps_its_name(server: Server) {
    let project =
        project!(server, "//- src/lib.rs\npub struct Cart;\nimpl Drop for Cart {\n    fn drop(&mut self) {}\n}\n");
    let error = project.workspace().rename(&Target::symbol("Cart::drop"), "leave", &options()).unwrap_err();
    assert!(error.message().starts_with("`drop` must keep its name, which `Drop` declares"), "{error}");
}
