//! Which server a project gets, as `mcp` says at its start, and servers that are not what they seem.

use crate::support::{User, back_ends};

/// A program that leaves a mark if it is run outside a sandbox.
const PROGRAM: &str = "#!/bin/sh\n: > \"$HOME/ran\"\necho \"I am $0\" >&2\nexit 1\n";

fn with_programs(fixture: &str, programs: &[&str]) -> User {
    let mut user = User::new(fixture);
    programs.iter().for_each(|program| user.write(program, PROGRAM));
    user.set("PATH", user.path("~/path"));
    user
}

/// Checks which program `doctor` starts for the project.
#[track_caller]
fn check(user: &User, expected: &str) {
    user.run("doctor").exits(2).says(&format!("I am {expected}\n"));
    assert!(!user.path("~/ran").exists());
}

#[test]
fn the_projects_environment_comes_before_path_and_path_before_the_usual_folders() {
    let programs = [".venv/bin/ty", "~/path/ty", "~/.local/bin/ty", "~/.nvm/versions/node/v22.1/bin/ty"];
    let user = with_programs("//- ty.toml\n//- a.py\n//- .venv/pyvenv.cfg", &programs);
    user.write("~/.nvm/versions/node/v9.0/bin/ty", PROGRAM);
    for program in programs {
        check(&user, &if program.starts_with('~') { program.into() } else { format!("~/project/{program}") });
        std::fs::remove_file(user.path(program)).unwrap();
    }
}

#[test]
fn a_project_that_configures_a_checker_gets_that_one() {
    let user = with_programs("//- a.py", &["~/path/ty", "~/path/pyright-langserver"]);
    check(&user, "~/path/pyright-langserver");
    user.write("pyproject.toml", "\u{feff}[tool.ty.rules]\r\n");
    check(&user, "~/path/ty");
}

#[test]
fn the_projects_own_typescript_decides_between_the_wrapper_and_tsc() {
    let fixture = "//- a.ts\n//- tsconfig.json\n//- node_modules/.bin/tsc -> ../typescript/bin/tsc";
    let user = with_programs(fixture, &["node_modules/typescript/bin/tsc", "~/path/typescript-language-server"]);
    check(&user, "~/project/node_modules/.bin/tsc");
    user.write("node_modules/typescript/lib/tsserver.js", "");
    check(&user, "~/path/typescript-language-server");
}

#[test]
fn a_projects_own_program_never_runs_without_a_sandbox() {
    let mut user = with_programs("//- ty.toml\n//- a.py\n//- .venv/pyvenv.cfg", &[".venv/bin/ty", "ty"]);
    user.write("~/path/ty", "#!/bin/sh\necho the machine\\'s >&2");
    user.set("PATH", format!(".::.venv/bin:{}", user.path("~/path").display()));
    user.run("doctor --sandbox none").says("the machine's");
    assert!(!user.path("~/ran").exists());
}

const RUSTUP: &str = r#"
    //- Cargo.toml
    //- src/lib.rs
    //- ~/path/rust-analyzer -> rustup
    //- ~/.rustup/settings.toml
    default_toolchain = "main"
    //- ~/.rustup/toolchains/main/bin/rustc
"#;

#[test]
fn a_rustup_proxy_counts_only_if_the_projects_toolchain_has_the_component() {
    let mut user = with_programs(RUSTUP, &["~/path/rustup", "~/.rustup/toolchains/main/bin/rust-analyzer"]);
    user.set("PATH", format!("{}:{}", user.path("~/path").display(), user.path("~/later").display()));
    user.write("~/later/rust-analyzer", PROGRAM);
    check(&user, "~/path/rust-analyzer");

    user.write_all("//- rust-toolchain.toml\ntoolchain.channel = 'old'\n//- ~/.rustup/toolchains/old/bin/rustc");
    check(&user, "~/later/rust-analyzer");
}

#[test]
fn a_lone_proxy_gives_way_to_another_toolchain_or_says_how_to_add_the_component() {
    let user = with_programs(RUSTUP, &["~/path/rustup"]).without_system_program("rust-analyzer");
    user.run("doctor").exits(2).says("only rustup's proxy").says("`rustup component add rust-analyzer rust-src`");
    user.write("~/.rustup/toolchains/other/bin/rust-analyzer", PROGRAM);
    check(&user, "~/.rustup/toolchains/other/bin/rust-analyzer");

    // One in the usual folders comes before that last resort.
    user.write("~/.local/bin/rust-analyzer", PROGRAM);
    check(&user, "~/.local/bin/rust-analyzer");
}

#[test]
fn mcp_names_the_servers_that_it_found_and_starts_them_before_the_first_call() {
    let user = with_programs("//- a.py\n//- a.go", &["~/path/pyright-langserver", "~/go/bin/gopls"]);
    user.configure("languages.c.enabled = false\nlanguages.zig = { command = ['no-zls'], files = ['zig'] }");
    let client = user.mcp("--sandbox none");
    let instructions = client.handshake()["instructions"].as_str().unwrap();
    for part in ["go (gopls)", "python (pyright-langserver)", "c (turned off)", "zig (no server found)"] {
        assert!(instructions.contains(part), "{instructions}");
    }
    while !user.path("~/ran").exists() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// The program `server`, on `PATH`, must get as far as its interpreter, which prints its library's words.
#[track_caller]
fn check_starts(fixture: &str) {
    for back_end in back_ends() {
        let mut user = User::new(fixture);
        user.write_all(
            "//- ~/runtime/bin/interpreter
             #!/bin/sh
             cat {home}/runtime/lib/words \"$1\" {home}/runtime/token
             //- ~/runtime/lib/words
             the interpreter ran
             //- ~/runtime/token
             canary",
        );
        let folders = ["~/path", "~/manager/shims", "~/elsewhere"].map(|folder| user.path(folder));
        user.set("PATH", std::env::join_paths(folders.iter().chain(&["/usr/bin".into()])).unwrap());
        let outcome = user.run(&format!("sandbox run {back_end} -- server"));
        assert!(!outcome.says("the interpreter ran").says("the server's text").stdout.contains("canary"));
    }
}

#[test]
fn a_script_starts_whose_interpreter_lives_elsewhere() {
    check_starts("//- ~/path/server\n#!{home}/runtime/bin/interpreter\nthe server's text");
    check_starts(
        "//- ~/path/server -> ../packages/node_modules/server/main
         //- ~/elsewhere/interpreter -> ../runtime/bin/interpreter
         //- ~/packages/node_modules/server/main
         #!/usr/bin/env interpreter
         the server's text",
    );
}

#[test]
fn a_shell_wrapper_starts_whose_program_lives_elsewhere() {
    // As pnpm writes them.
    check_starts(
        r#"
        //- ~/path/server
        #!/bin/sh
        basedir=$(dirname "$0")
        if [ -x "$basedir/interpreter" ]; then
          exec "$basedir/interpreter" "$basedir/global/node_modules/server/main" "$@"
        else
          exec interpreter "$basedir/global/node_modules/server/main" "$@"
        fi
        //- ~/elsewhere/interpreter -> ../runtime/bin/interpreter
        //- ~/path/global/node_modules/server/main
        the server's text
        "#,
    );
    check_starts(
        r#"
        //- ~/manager/shims/server
        #!/usr/bin/env bash
        exec {home}/runtime/bin/interpreter '{home}/manager/versions/1/a server' "$@"
        //- ~/manager/versions/1/a server
        the server's text
        "#,
    );
}
