//! Applies a server's edit to copies in memory, and gives the diff. If one part reaches outside the workspace root,
//! the whole is refused.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diff::{FileChange, unified};
use crate::api::Patch;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::inline_path;
use crate::extension::Lookup;
use crate::lsp::PositionMap;
use crate::lsp::proto::{EditStep, TextEdit, WorkspaceEdit};
use crate::vfs::{Root, Source};

pub(crate) fn patch(lookup: &Lookup<'_>, edit: &WorkspaceEdit) -> Result<Patch> {
    Ok(to_patch(lookup.files, &changes(lookup, edit)?))
}

/// Their paths are relative to the workspace root.
pub(crate) fn changes(lookup: &Lookup<'_>, edit: &WorkspaceEdit) -> Result<Vec<FileChange>> {
    let mut draft = Draft { lookup, files: BTreeMap::new(), deleted: Vec::new(), unread: Vec::new() };
    for step in &edit.0 {
        draft.apply(step)?;
    }
    let relative = |(path, text): (PathBuf, String)| (lookup.files.relative(&path).to_owned(), text);
    let mut changes = Vec::new();
    for (path, file) in draft.files {
        changes.push(FileChange { before: file.origin.map(relative), after: Some(relative((path, file.text))) });
    }
    for origin in draft.deleted {
        changes.push(FileChange { before: Some(relative(origin)), after: None });
    }
    changes.retain(|change| change.before != change.after);
    Ok(changes)
}

pub(super) fn to_patch(root: &Root, changes: &[FileChange]) -> Patch {
    let files =
        changes.iter().filter_map(|change| Some(change.after.as_ref().or(change.before.as_ref())?.0.clone())).collect();
    // In a header of git's own kind, paths start at the top of the repository.
    let prefix = root.repository().and_then(|top| root.path().strip_prefix(top).ok());
    Patch { diff: unified(changes, prefix.unwrap_or(Path::new(""))), files, verified: false }
}

struct Draft<'a, 'v> {
    lookup: &'a Lookup<'v>,
    /// By the path that each has now.
    files: BTreeMap<PathBuf, DraftFile>,
    deleted: Vec<(PathBuf, String)>,
    /// Files that were moved with no look at their contents.
    unread: Vec<PathBuf>,
}

struct DraftFile {
    /// Its path and text on disk. `None` for a file that the edit creates.
    origin: Option<(PathBuf, String)>,
    text: String,
}

impl Draft<'_, '_> {
    fn apply(&mut self, step: &EditStep) -> Result<()> {
        match step {
            EditStep::Edit { path, edits } => self.edit(&self.resolve(path)?, edits)?,
            EditStep::Create { path, ignore_if_exists } => {
                let path = self.resolve(path)?;
                if !(*ignore_if_exists && self.exists(&path)) {
                    self.refuse_to_overwrite(&path)?;
                    self.files.insert(path, DraftFile { origin: None, text: String::new() });
                }
            }
            EditStep::Rename { from, to } => {
                let (from, to) = (self.resolve(from)?, self.resolve(to)?);
                for file in self.files_at(&from) {
                    let moved = to.iter().chain(file.strip_prefix(&from).unwrap_or(&file)).collect();
                    self.rename(&file, moved)?;
                }
            }
            EditStep::Delete { path } => {
                for file in self.files_at(&self.resolve(path)?) {
                    let deleted = self.take(&file)?;
                    self.deleted.extend(deleted.origin);
                }
            }
        }
        Ok(())
    }

    fn edit(&mut self, path: &Path, edits: &[TextEdit]) -> Result<()> {
        let mut file = self.take(path)?;
        let encoding = self.lookup.server.client.encoding(file.origin.as_ref().map_or(path, |(origin, _)| origin));
        let map = PositionMap::new(Arc::new(Source::new(file.text)), encoding);
        file.text =
            apply_edits(&map, edits).ok_or_else(|| self.refusal(ErrorKind::Server, "has parts that overlap"))?;
        self.files.insert(path.to_owned(), file);
        Ok(())
    }

    fn rename(&mut self, from: &Path, to: PathBuf) -> Result<()> {
        self.refuse_to_overwrite(&to)?;
        let file = match self.take(from) {
            // A file that is not text can be moved all the same, since a move quotes none of it.
            Err(error) if error.kind() == ErrorKind::File && from.is_file() => {
                self.unread.push(to.clone());
                DraftFile { origin: Some((from.to_owned(), String::new())), text: String::new() }
            }
            other => other?,
        };
        self.files.insert(to, file);
        Ok(())
    }

    fn take(&mut self, path: &Path) -> Result<DraftFile> {
        if self.unread.iter().any(|unread| unread == path) {
            let file = self.lookup.files.name(path);
            return Err(self.refusal(ErrorKind::Server, &format!("changes {file}, which cannot be read as UTF-8")));
        }
        if let Some(file) = self.files.remove(path) {
            return Ok(file);
        }
        let text = self.lookup.files.read(path)?.as_saved();
        Ok(DraftFile { origin: Some((path.to_owned(), text.clone())), text })
    }

    /// The file at this path, or the files in the folder there.
    fn files_at(&self, path: &Path) -> Vec<PathBuf> {
        let mut files = BTreeSet::from_iter(self.lookup.files.files(path, |file, _| !self.has_left(file)));
        files.extend(self.files.keys().filter(|file| file.starts_with(path)).cloned());
        files.into_iter().collect()
    }

    fn has_left(&self, path: &Path) -> bool {
        let mut origins = self.files.values().filter_map(|file| file.origin.as_ref()).chain(&self.deleted);
        !self.files.contains_key(path) && origins.any(|(origin, _)| origin == path)
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.contains_key(path) || (path.exists() && !self.has_left(path))
    }

    fn refuse_to_overwrite(&self, path: &Path) -> Result<()> {
        if self.exists(path) {
            return Err(
                self.refusal(ErrorKind::InvalidArgument, &format!("would overwrite {}", self.lookup.files.name(path)))
            );
        }
        Ok(())
    }

    /// Resolves links, since `git apply` writes through none.
    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let outside = || {
            self.refusal(
                ErrorKind::OutsideFolder,
                &format!("reaches outside the workspace root, to {}", inline_path(path)),
            )
        };
        if path.is_relative() {
            return Err(outside());
        }
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).ok_or_else(outside)?;
        let resolved = self.lookup.files.resolve(existing).map_err(|_| outside())?;
        Ok(resolved.iter().chain(path.strip_prefix(existing).map_err(|_| outside())?).collect())
    }

    fn refusal(&self, kind: ErrorKind, what: &str) -> Error {
        Error::new(kind, format!("the edit that {} proposes {what}, so none of it is given", self.lookup.server_name()))
    }
}

/// The text with the edits made, its byte order mark and its line endings kept. `None` if two overlap.
pub(crate) fn apply_edits(map: &PositionMap, edits: &[TextEdit]) -> Option<String> {
    let text = map.source.text();
    let uses_crlf = text.find('\n').is_some_and(|end| text[..end].ends_with('\r'));
    let mut edits: Vec<_> = edits.iter().map(|edit| (map.range(edit.span), &*edit.new_text)).collect();
    // The sort is stable, and insertions at one position go in the order given.
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    edits.dedup_by(|a, b| a == b && !a.0.is_empty());
    let mut result = String::from(if map.source.has_bom { "\u{feff}" } else { "" });
    let mut done = 0;
    for (range, new_text) in edits {
        result += text.get(done..range.start)?;
        result += &if uses_crlf { new_text.replace("\r\n", "\n").replace('\n', "\r\n") } else { new_text.to_owned() };
        done = range.end;
    }
    Some(result + text.get(done..)?)
}
