//! What a language says must change when a file or a folder moves.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Lookup, SymbolRef};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::lsp::Feature;
use crate::lsp::proto::WorkspaceEdit;

/// The paths are full ones.
pub(crate) struct Move {
    pub(crate) from: PathBuf,
    pub(crate) to: PathBuf,
    /// The files that move and that one project's server navigates in.
    pub(crate) sources: Vec<PathBuf>,
}

pub(crate) enum MovePlan {
    /// The edits to the files where they are now. The move itself is not among them.
    Edit {
        edit: WorkspaceEdit,
        /// The offsets of code that the move may break, where no check would see it.
        doubts: Vec<(PathBuf, usize)>,
    },
    /// The file is a module that has a declaration, and a rename of that moves it.
    Rename { module: SymbolRef, new_name: String },
}

impl From<WorkspaceEdit> for MovePlan {
    fn from(edit: WorkspaceEdit) -> MovePlan {
        MovePlan::Edit { edit, doubts: Vec::new() }
    }
}

impl Move {
    /// Where a path is after the move.
    pub(crate) fn destination(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.from) {
            Ok(rest) => self.to.iter().chain(rest).collect(),
            Err(_) => path.to_owned(),
        }
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.from.is_dir()
    }

    pub(crate) fn stays_in_folder(&self) -> bool {
        self.from.parent() == self.to.parent()
    }

    /// The name by which an import knows what moves.
    pub(crate) fn old_name(&self) -> &str {
        self.name_at(&self.from)
    }

    pub(crate) fn new_name(&self) -> &str {
        self.name_at(&self.to)
    }

    fn name_at<'p>(&self, path: &'p Path) -> &'p str {
        let name = if self.is_folder() { path.file_name() } else { path.file_stem() };
        name.and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Asks the server, with `workspace/willRenameFiles`.
    pub(crate) fn ask_server(&self, lookup: &Lookup<'_>) -> Outcome<MovePlan> {
        if !lookup.supports(Feature::MoveFiles) {
            return Err(unsupported(&format!("{} does not offer moving files", lookup.server_name())));
        }
        for file in &self.sources {
            // A file that it will not load is in no build, and the check of the diff accounts for it.
            let _ = lookup.load(file)?;
        }
        lookup.load_mentions(self.old_name())?;
        // An import of a folder means a file in it, and does not contain that file's name.
        if let Some(folder) = self.from.parent().and_then(Path::file_name) {
            lookup.load_mentions(&folder.to_string_lossy())?;
        }
        Ok(lookup.server.will_rename_file(&self.from, &self.to)?.into())
    }
}

/// Adds replacements in one file to an edit.
pub(crate) fn replace_all(
    lookup: &Lookup<'_>,
    edit: &mut WorkspaceEdit,
    file: &Path,
    replacements: Vec<(Range<usize>, String)>,
) -> Outcome<()> {
    let map = lookup.server.positions(file)?;
    for (range, text) in replacements {
        edit.replace(file, map.span(range), &text);
    }
    Ok(())
}

pub(crate) fn unsupported(cause: &str) -> Interrupt {
    Error::new(ErrorKind::Unsupported, format!("{cause}: move it yourself, and ask for diagnostics")).into()
}
