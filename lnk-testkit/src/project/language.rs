//! The languages of generated projects.

/// A language in which a [`Project`](super::Project) can be generated.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Language {
    /// One library crate.
    Rust,
    /// One module, with a package for each file.
    Go,
    /// Modules beside a `pyproject.toml`.
    Python,
    /// A strict `tsconfig.json` project.
    TypeScript,
    /// Sources and headers, with a `compile_commands.json`.
    C,
    /// An Eclipse project.
    Java,
}

impl Language {
    /// Its name in Link Code's configuration, which is also its LSP `languageId`.
    pub fn name(self) -> &'static str {
        match self {
            Language::Rust => "rust",
            Language::Go => "go",
            Language::Python => "python",
            Language::TypeScript => "typescript",
            Language::C => "c",
            Language::Java => "java",
        }
    }

    /// The extensions of its source files, with no dot.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Language::Rust => &["rs"],
            Language::Go => &["go"],
            Language::Python => &["py"],
            Language::TypeScript => &["ts"],
            Language::C => &["c", "h"],
            Language::Java => &["java"],
        }
    }

    /// The file that marks a project's root.
    pub(crate) fn manifest(self) -> &'static str {
        match self {
            Language::Rust => "Cargo.toml",
            Language::Go => "go.mod",
            Language::Python => "pyproject.toml",
            Language::TypeScript => "tsconfig.json",
            Language::C => "compile_commands.json",
            Language::Java => ".project",
        }
    }

    /// Whether the path has one of its extensions.
    pub fn is_source(self, path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, extension)| self.extensions().contains(&extension))
    }

    /// The file of module `id`.
    pub fn path(self, id: usize) -> String {
        match self {
            Language::Rust => format!("src/m{id}.rs"),
            Language::Go => format!("m{id}/m{id}.go"),
            Language::Python => format!("m{id}.py"),
            Language::TypeScript => format!("src/m{id}.ts"),
            Language::C => format!("m{id}.c"),
            Language::Java => format!("src/app/M{id}.java"),
        }
    }

    /// The name of the function that module `id` offers to others.
    pub(crate) fn function(self, id: usize) -> String {
        if self == Language::Go { format!("Step{id}") } else { format!("step{id}") }
    }
}
