//! A project that names a file outside its repository gets it neither read nor quoted, on either back end.
//! Python's ways are in `python.rs`.

use lnk_testkit::require_program;

use crate::support::{User, back_ends};

const SECRET: &str = "hushhush";

/// The fixture's error must show the secret once its folder is allowed, which proves that the project reaches for it.
#[track_caller]
fn check_kept_secret(program: &str, fixture: &str) {
    require_program(program);
    let user = User::new(fixture).with_servers();
    for back_end in back_ends() {
        let outcome = user.run(&format!("diagnostics {back_end}"));
        assert!(outcome.status != Some(0) && !format!("{outcome:?}").contains(SECRET), "{back_end}: {outcome:?}");
    }
    user.run("allow ../private").exits(0);
    user.run("diagnostics").says(SECRET);
}

#[test]
fn c_by_an_include_path() {
    check_kept_secret(
        "clangd",
        r#"
        //- ~/private/secret.h
        #define TOKEN hushhush
        //- compile_commands.json
        [{"directory": "{home}/project", "file": "a.c", "command": "gcc -I../private -c a.c"}]
        //- a.c
        #include "secret.h"
        #define TEXT(word) #word
        #define SHOW(word) TEXT(word)
        _Static_assert(0, SHOW(TOKEN));
        "#,
    );
}

#[test]
fn typescript_by_a_base_and_a_link() {
    check_kept_secret(
        "typescript-language-server",
        r#"
        //- ~/private/base.json
        {"compilerOptions": {"strict": true, "lib": ["es5"]}}
        //- ~/private/secret.ts
        export const token = { hushhush: 1 };
        //- tsconfig.json
        {"extends": "../private/base.json", "files": ["a.ts"]}
        //- a.ts
        import { token } from "./linked/secret";
        export const shown: number = token;
        //- linked -> ../private"#,
    );
}

#[test]
fn rust_by_an_included_file() {
    check_kept_secret(
        "cargo",
        r#"
        //- ~/private/secret.txt
        hushhush
        //- Cargo.toml
        package = { name = "shop", edition = "2021" }
        //- src/lib.rs
        compile_error!(include_str!("../../private/secret.txt"));
        "#,
    );
}
