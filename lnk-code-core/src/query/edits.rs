//! Carries out a server's edit on copies in memory. One part that reaches outside the files folder refuses it whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::diff::{FileChange, unified};
use super::view::View;
use super::visit::Visit;
use crate::call::Outcome;
use crate::error::{Error, ErrorKind, Result};
use crate::files::Source;
use crate::findings::Patch;
use crate::lsp::types::{Span, items, string};
use crate::lsp::uri;
use crate::sync::lock;
use crate::text::inline;

pub(super) fn patch(visit: &Visit<'_>, edit: &Value) -> Outcome<Patch> {
    let mut draft = Draft { visit, files: BTreeMap::new(), deleted: Vec::new(), unread: Vec::new() };
    if let Some(steps) = edit["documentChanges"].as_array() {
        steps.iter().try_for_each(|step| draft.apply(step))?;
    } else {
        for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
            draft.edit(&draft.path(uri)?, items(edits))?;
        }
    }
    let folder = visit.inquiry.folder;
    let relative = |(path, text): (PathBuf, String)| (folder.relative(&path).to_owned(), text);
    let kept = draft
        .files
        .into_iter()
        .map(|(path, file)| FileChange { before: file.origin.map(relative), after: Some(relative((path, file.text))) });
    let deleted = draft.deleted.into_iter().map(|origin| FileChange { before: Some(relative(origin)), after: None });
    let changes: Vec<_> = kept.chain(deleted).filter(|change| change.before != change.after).collect();
    let files =
        changes.iter().filter_map(|change| Some(change.after.as_ref().or(change.before.as_ref())?.0.clone())).collect();
    // In a header of git's own kind, paths start at the top of the repository.
    let repository = folder.root().ancestors().find(|above| above.join(".git").exists());
    let prefix = repository.and_then(|top| folder.root().strip_prefix(top).ok()).unwrap_or(Path::new(""));
    Ok(Patch { diff: unified(&changes, prefix), files })
}

struct Draft<'a, 'v> {
    visit: &'a Visit<'v>,
    /// By the path that each has now.
    files: BTreeMap<PathBuf, Copy>,
    deleted: Vec<(PathBuf, String)>,
    /// Files that were moved with no look at their contents.
    unread: Vec<PathBuf>,
}

struct Copy {
    /// Its path and text on disk. `None` for a file that the edit creates.
    origin: Option<(PathBuf, String)>,
    text: String,
}

impl Draft<'_, '_> {
    fn apply(&mut self, step: &Value) -> Result<()> {
        let path = |key: &str| self.path(string(&step[key]));
        match step["kind"].as_str() {
            Some("create") => {
                let path = path("uri")?;
                self.refuse_to_overwrite(&path)?;
                self.files.insert(path, Copy { origin: None, text: String::new() });
            }
            Some("rename") => {
                let (old, new) = (path("oldUri")?, path("newUri")?);
                for file in self.files_at(&old) {
                    let moved: PathBuf = new.iter().chain(file.strip_prefix(&old).unwrap_or(&file)).collect();
                    self.refuse_to_overwrite(&moved)?;
                    // A file that is not text can be moved all the same, since a move quotes none of it.
                    let copy = self.take(&file).or_else(|error| match error.kind() {
                        ErrorKind::File if file.is_file() => {
                            self.unread.push(moved.clone());
                            Ok(Copy { origin: Some((file.clone(), String::new())), text: String::new() })
                        }
                        _ => Err(error),
                    })?;
                    self.files.insert(moved, copy);
                }
            }
            Some("delete") => {
                for file in self.files_at(&path("uri")?) {
                    let copy = self.take(&file)?;
                    self.deleted.extend(copy.origin);
                }
            }
            _ => self.edit(&self.path(string(&step["textDocument"]["uri"]))?, items(&step["edits"]))?,
        }
        Ok(())
    }

    fn edit(&mut self, path: &Path, edits: &[Value]) -> Result<()> {
        let mut copy = self.take(path)?;
        let known = self.visit.session.known;
        let is_open = copy.origin.as_ref().is_some_and(|(origin, _)| self.visit.link.server.is_open(origin));
        let view = View::new(Arc::new(Source::new(copy.text)), known.breaks, known.counts_bom && !is_open);
        copy.text = edited(&view, edits).ok_or_else(|| self.refusal(ErrorKind::Server, "has parts that overlap"))?;
        self.files.insert(path.to_owned(), copy);
        Ok(())
    }

    fn take(&mut self, path: &Path) -> Result<Copy> {
        if self.unread.iter().any(|unread| unread == path) {
            let file = self.visit.inquiry.folder.name(path);
            return Err(self.refusal(ErrorKind::Server, &format!("changes {file}, which cannot be read as UTF-8")));
        }
        if let Some(copy) = self.files.remove(path) {
            return Ok(copy);
        }
        let text = self.visit.inquiry.source(path)?.as_saved();
        Ok(Copy { origin: Some((path.to_owned(), text.clone())), text })
    }

    /// The file at this path, or the files in the folder there.
    fn files_at(&self, path: &Path) -> Vec<PathBuf> {
        let tree = lock(&self.visit.inquiry.workspace.tree);
        let on_disk =
            tree.under(path).filter(|(file, entry)| entry.is_file() && !self.has_left(file)).map(|(file, _)| file);
        let drafted = self.files.keys().map(PathBuf::as_path).filter(|file| file.starts_with(path));
        on_disk.chain(drafted).map(Path::to_owned).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    fn has_left(&self, path: &Path) -> bool {
        let mut origins = self.files.values().filter_map(|copy| copy.origin.as_ref()).chain(&self.deleted);
        !self.files.contains_key(path) && origins.any(|(origin, _)| origin == path)
    }

    fn refuse_to_overwrite(&self, path: &Path) -> Result<()> {
        if self.files.contains_key(path) || (path.exists() && !self.has_left(path)) {
            return Err(self.refusal(
                ErrorKind::InvalidArgument,
                &format!("would overwrite {}", self.visit.inquiry.folder.name(path)),
            ));
        }
        Ok(())
    }

    /// Resolves links, since `git apply` writes through none.
    fn path(&self, uri: &str) -> Result<PathBuf> {
        let outside =
            || self.refusal(ErrorKind::OutsideFolder, &format!("reaches outside the files folder, to {}", inline(uri)));
        let path = uri::to_path(uri).ok_or_else(outside)?;
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).ok_or_else(outside)?;
        let resolved = self.visit.inquiry.folder.resolve(existing).map_err(|_| outside())?;
        Ok(resolved.iter().chain(path.strip_prefix(existing).map_err(|_| outside())?).collect())
    }

    fn refusal(&self, kind: ErrorKind, what: &str) -> Error {
        Error::new(
            kind,
            format!("the edit that {} proposes {what}, so none of it is given", self.visit.link.server.name),
        )
    }
}

/// The text with the edits made, its byte order mark and its line endings kept. `None` if two overlap.
pub(super) fn edited(view: &View, edits: &[Value]) -> Option<String> {
    let text = view.source.text();
    let uses_crlf = text.find('\n').is_some_and(|end| text[..end].ends_with('\r'));
    let mut edits: Vec<_> =
        edits.iter().map(|edit| (view.range(Span::read(&edit["range"])), string(&edit["newText"]))).collect();
    // The sort is stable, and insertions at one position go in the order given.
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    edits.dedup_by(|a, b| a == b && !a.0.is_empty());
    let mut result = String::from(if view.source.has_bom { "\u{feff}" } else { "" });
    let mut done = 0;
    for (range, new_text) in edits {
        result += text.get(done..range.start)?;
        result += &if uses_crlf { new_text.replace("\r\n", "\n").replace('\n', "\r\n") } else { new_text.to_owned() };
        done = range.end;
    }
    Some(result + text.get(done..)?)
}
