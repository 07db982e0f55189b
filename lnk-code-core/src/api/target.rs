//! What a request is about: some files, or a symbol.

use std::path::PathBuf;

use crate::base::line_index::Position;

/// Which files a request covers. Paths are relative to the workspace root, or absolute and inside it.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub(crate) path: PathBuf,
}

impl Scope {
    /// Every project in the workspace root.
    pub fn all() -> Scope {
        Scope::default()
    }

    /// A file or a folder, whichever is there.
    pub fn path(path: impl Into<PathBuf>) -> Scope {
        Scope { path: path.into() }
    }

    /// One file. It reads better than [`path`](Self::path) where the caller knows that it is one.
    pub fn file(path: impl Into<PathBuf>) -> Scope {
        Scope::path(path)
    }
}

/// The symbol that a request is about.
#[derive(Clone, Debug)]
pub struct Target(pub(crate) TargetKind);

#[derive(Clone, Debug)]
pub(crate) enum TargetKind {
    Position(PathBuf, Position),
    Name(String),
    NameInFile(String, PathBuf),
    NameOnLine(String, PathBuf, u32),
}

impl Target {
    /// Whatever is at this position.
    pub fn position(file: impl Into<PathBuf>, position: Position) -> Target {
        Target(TargetKind::Position(file.into(), position))
    }

    /// A name, bare or qualified as its language writes it: `new`, `Parser::new`, `pkg.Func`.
    pub fn symbol(name: impl Into<String>) -> Target {
        Target(TargetKind::Name(name.into()))
    }

    /// A name as this file declares or uses it, or else as the file's project declares it.
    pub fn symbol_in(name: impl Into<String>, file: impl Into<PathBuf>) -> Target {
        Target(TargetKind::NameInFile(name.into(), file.into()))
    }

    /// A name on this line, from 1. This finds locals and parameters too.
    pub fn symbol_on_line(name: impl Into<String>, file: impl Into<PathBuf>, line: u32) -> Target {
        Target(TargetKind::NameOnLine(name.into(), file.into(), line))
    }
}
