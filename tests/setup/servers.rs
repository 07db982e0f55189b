//! The seven servers in the built-in sandbox, each on a project with a dependency.

use serde_json::json;

use crate::support::{TOOL, User, errors, everywhere};

/// A project with one error, which can be found only if its dependency loads.
pub(crate) struct Case {
    pub(crate) command: &'static [&'static str],
    pub(crate) language: &'static str,
    pub(crate) files: &'static str,
    /// Installs the dependency.
    pub(crate) install: &'static str,
    pub(crate) error: &'static str,
    /// A name on the line of the error, and the end of the path where it is defined.
    pub(crate) definition: (&'static str, &'static str),
}

impl Case {
    pub(crate) fn user(&self) -> User {
        lnk_testkit::require_program(self.command[0]);
        let user = User::new(self.files).with_servers();
        let (language, command) = (self.language, json!(self.command));
        user.configure(format!("deadline = '10m'\nlanguages.{language}.command = {command}"));
        user.shell(self.install);
        user
    }

    fn check(&self) {
        everywhere(
            || self.user(),
            |user, back_end| {
                let before = user.snapshot();
                self.check_answers(&user.mcp(back_end));
                assert!(user.snapshot() == before, "the project changed");
            },
        );
    }

    fn check_answers(&self, client: &lnk_testkit::McpClient) {
        let answer = client.call("diagnostics", json!({})).unwrap();
        assert!(!answer.is_error, "{}", answer.text);
        assert_eq!(errors(&answer.data), [self.error], "{}", answer.text);

        let ((file, line), (name, home)) = (self.error.split_once(':').unwrap(), self.definition);
        let target = json!({"file_path": file, "line": line.parse::<u32>().unwrap(), "symbol": name});
        let answer = client.call("definition", target).unwrap();
        let path = answer.data["places"][0]["path"].as_str().unwrap_or_default();
        assert!(path.ends_with(home) && answer.data["complete"] == true, "{}", answer.text);
    }
}

/// The crate from the registry is one that these tests depend on, so it has been fetched. There is no lock file.
const RUST: Case = Case {
    command: &["rust-analyzer"],
    language: "rust",
    files: r#"
        //- Cargo.toml
        [package]
        name = "sample"
        edition = "2021"
        [dependencies]
        fastrand = { version = "2", default-features = false }
        derive = { path = "derive" }
        [workspace]
        //- build.rs
        fn main() {
            let file = format!("{}/made.rs", std::env::var("OUT_DIR").unwrap());
            std::fs::write(file, "const SEED: u64 = 1;").unwrap();
        }
        //- derive/Cargo.toml
        [package]
        name = "derive"
        edition = "2021"
        [lib]
        proc-macro = true
        //- derive/src/lib.rs
        #[proc_macro_derive(Spend)]
        pub fn spend(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            "impl Coin { fn spend(self) -> fastrand::Rng { fastrand::Rng::with_seed(SEED) } }".parse().unwrap()
        }
        //- src/lib.rs
        include!(concat!(env!("OUT_DIR"), "/made.rs"));
        #[derive(derive::Spend)]
        pub struct Coin;
        pub fn twice(coin: Coin) -> bool { coin.spend(); coin.spend().bool() }
    "#,
    install: "",
    error: "src/lib.rs:4",
    definition: ("spend", "src/lib.rs"),
};

const GO: Case = Case {
    command: &["gopls"],
    language: "go",
    files: r#"
        //- go.mod
        module sample
        go 1.21
        require dep.example v1.0.0
        //- main.go
        package main
        import "dep.example"
        func main() { dep.Greet(1) }
        //- ~/dep.example@v1.0.0/dep.go
        package dep
        func Greet(name string) {}
        //- ~/proxy/dep.example/@v/v1.0.0.mod
        module dep.example
    "#,
    install: "python3 -m zipfile -c ~/proxy/dep.example/@v/v1.0.0.zip ~/dep.example@v1.0.0
              go telemetry off
              GOPROXY=file://$HOME/proxy GOSUMDB=off go mod tidy -modcacherw",
    error: "main.go:3",
    definition: ("Greet", "go/pkg/mod/dep.example@v1.0.0/dep.go"),
};

pub(crate) const PYRIGHT: Case = Case {
    command: &["pyright-langserver", "--stdio"],
    language: "python",
    files: r#"
        //- pyproject.toml
        //- main.py
        from dep import greet
        greet(1)
    "#,
    install: "python3 -m venv --without-pip .venv
              cd .venv/lib/python*/site-packages
              echo 'def greet(name: str) -> None: ...' > dep.py",
    error: "main.py:2",
    definition: ("greet", "site-packages/dep.py"),
};

pub(crate) const TY: Case = Case { command: &["ty", "server"], ..PYRIGHT };

const TYPESCRIPT_5: Case = Case {
    command: &["typescript-language-server", "--stdio"],
    language: "typescript",
    files: r#"
        //- tsconfig.json
        {"compilerOptions": {"strict": true, "module": "nodenext", "lib": ["es5"]}}
        //- main.ts
        import { greet } from "dep";
        greet(1);
        //- node_modules/dep/package.json
        {"name": "dep", "version": "1.0.0", "types": "index.d.ts"}
        //- node_modules/dep/index.d.ts
        export function greet(name: string): void;
    "#,
    install: "",
    error: "main.ts:2",
    definition: ("greet", "node_modules/dep/index.d.ts"),
};

const TYPESCRIPT_7: Case = Case { command: &["tsc", "--lsp", "--stdio"], ..TYPESCRIPT_5 };

const C: Case = Case {
    command: &["clangd"],
    language: "c",
    files: r#"
        //- compile_commands.json
        [{"directory": "{home}/project", "file": "main.c", "arguments": ["cc", "-c", "main.c"]}]
        //- main.c
        #include <stdio.h>
        int main(void) { return puts("one", "too many"); }
    "#,
    install: "",
    error: "main.c:2",
    definition: ("puts", "include/stdio.h"),
};

#[test]
fn rust_analyzer_runs_a_build_script_and_a_macro_and_loads_a_crate() {
    RUST.check();
}

#[test]
fn gopls_loads_a_module_from_the_module_cache() {
    GO.check();
}

#[test]
fn pyright_loads_a_virtual_environment() {
    PYRIGHT.check();
}

#[test]
fn ty_loads_a_virtual_environment() {
    TY.check();
}

#[test]
fn typescript_language_server_loads_node_modules() {
    TYPESCRIPT_5.check();
}

#[test]
fn typescript_7_loads_node_modules() {
    TYPESCRIPT_7.check();
}

#[test]
fn clangd_loads_the_systems_headers() {
    C.check();
}

#[test]
fn sandbox_run_serves_as_the_prefix_of_serve() {
    for (case, extension, root) in [(RUST, "rs", "Cargo.toml"), (PYRIGHT, "py", "pyproject.toml"), (GO, "go", "go.mod")]
    {
        let user = case.user();
        let before = user.snapshot();
        let servers = json!({case.language: {"command": case.command, "files": [extension], "roots": [root]}});
        let mut serve = user.command(TOOL);
        serve.args(["serve", "--files", ".", "--timeout", "5m", "--servers", &servers.to_string(), "--var", "A=b"]);
        serve.arg("--programs-path").arg(std::env::var_os("PATH").unwrap()).args(["--", TOOL, "sandbox", "run"]);
        case.check_answers(&lnk_testkit::McpClient::spawn(&mut serve).unwrap());
        assert!(user.snapshot() == before, "the project changed");
    }
}
