//! The language servers that the tests and the bench run, and the command of each.

use anyhow::{Context, Result};
use serde_json::json;

use crate::project::Language;

/// A language server, and how to start it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Server {
    /// rust-analyzer, for Rust.
    RustAnalyzer,
    /// gopls, for Go.
    Gopls,
    /// pyright, for Python.
    Pyright,
    /// ty, for Python.
    Ty,
    /// typescript-language-server, with TypeScript 5.
    TypescriptLanguageServer,
    /// TypeScript 7's own server, `tsc --lsp`.
    Tsc,
    /// clangd, for C.
    Clangd,
    /// Eclipse's jdtls, for Java.
    Jdtls,
}

impl Server {
    /// Every server. A language's usual server comes before its other one.
    pub const ALL: &[Server] = &[
        Server::RustAnalyzer,
        Server::Gopls,
        Server::Pyright,
        Server::Ty,
        Server::TypescriptLanguageServer,
        Server::Tsc,
        Server::Clangd,
        Server::Jdtls,
    ];

    /// The server with this [name](Self::name).
    pub fn named(name: &str) -> Result<Server> {
        Server::ALL.iter().copied().find(|server| server.name() == name).with_context(|| {
            let names: Vec<_> = Server::ALL.iter().map(|server| server.name()).collect();
            format!("no server is named {name:?}: choose from {}", names.join(", "))
        })
    }

    /// Its name on the command line and in results.
    pub fn name(self) -> &'static str {
        if self == Server::Pyright { "pyright" } else { self.program() }
    }

    /// The language that it serves.
    pub fn language(self) -> Language {
        match self {
            Server::RustAnalyzer => Language::Rust,
            Server::Gopls => Language::Go,
            Server::Pyright | Server::Ty => Language::Python,
            Server::TypescriptLanguageServer | Server::Tsc => Language::TypeScript,
            Server::Clangd => Language::C,
            Server::Jdtls => Language::Java,
        }
    }

    /// The program to look for on `PATH`.
    pub fn program(self) -> &'static str {
        self.command()[0]
    }

    /// The value of `lnk-link-code serve --servers` that selects this server, held to the quiet rule if `quiet`.
    pub fn spec(self, quiet: bool) -> String {
        let language = self.language();
        let mut spec =
            json!({"command": self.command(), "files": language.extensions(), "roots": [language.manifest()]});
        if self == Server::RustAnalyzer {
            // Link sends these by default.
            spec["settings"] = json!({"rust-analyzer": {"workspace": {"symbol": {"search": {"kind": "all_symbols"}}}}});
        }
        if quiet {
            spec["dialect"] = "quiet".into();
        }
        json!({language.name(): spec}).to_string()
    }

    /// The program and its arguments.
    pub fn command(self) -> &'static [&'static str] {
        match self {
            Server::RustAnalyzer => &["rust-analyzer"],
            Server::Gopls => &["gopls"],
            Server::Pyright => &["pyright-langserver", "--stdio"],
            Server::Ty => &["ty", "server"],
            Server::TypescriptLanguageServer => &["typescript-language-server", "--stdio"],
            Server::Tsc => &["tsc", "--lsp", "--stdio"],
            Server::Clangd => &["clangd"],
            Server::Jdtls => &["jdtls"],
        }
    }
}
