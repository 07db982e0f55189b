//! The diff that moves a file or a folder, and updates what imports it.

use std::path::{Path, PathBuf};

use crate::analysis::diff::FileChange;
use crate::analysis::navigation::with_lookup;
use crate::analysis::resolve::Resolved;
use crate::analysis::{Context, edit, mentions, places, renaming, verify};
use crate::api::Patch;
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::{file_name, normalize};
use crate::base::text::{counted, occurrences};
use crate::extension::moves::{self, Move, MovePlan};
use crate::languages::LANGUAGES;
use crate::lsp::proto::EditStep;

pub(crate) fn move_path(cx: &Context<'_>, from: &Path, to: &Path) -> Outcome<Patch> {
    let from = source(cx, from)?;
    let to = destination(cx, &from, to)?;
    let files = cx.files.files(&from, |_, _| true);
    let (project, sources) = match &mentions::by_project(cx, &files)[..] {
        [only] => only.clone(),
        [] => return Err(moves::unsupported(&format!("no server knows what imports {}", cx.files.name(&from)))),
        _ => return Err(moves::unsupported(&format!("{} has files of several projects", cx.files.name(&from)))),
    };
    let moved = Move { from, to, sources };
    let first = &moved.sources[0];

    let mut changes = Vec::new();
    let rename = with_lookup(cx, &project, first, |lookup| match LANGUAGES.of(first).plan_move(lookup, &moved)? {
        MovePlan::Edit { mut edit, doubts } => {
            if !doubts.is_empty() {
                let lines = places::list_lines(cx, &doubts)?;
                cx.gap(Gap::new(
                    GapKind::Unsupported,
                    format!("the move may break code that no check follows: read {lines}"),
                ));
            }
            edit.0.push(EditStep::Rename { from: moved.from.clone(), to: moved.to.clone() });
            changes = edit::changes(lookup, &edit)?;
            Ok(None)
        }
        MovePlan::Rename { module, new_name } => Ok(Some((module, new_name))),
    })?;
    match rename {
        Some((symbol, new_name)) => changes = renaming::changes(cx, &Resolved { project, symbol }, &new_name)?,
        None => note_leftovers(cx, &moved, &changes)?,
    }
    verify::patch(cx, &changes)
}

fn source(cx: &Context<'_>, path: &Path) -> Result<PathBuf> {
    let from = cx.files.resolve(path)?;
    if cx.files.root().join(path).is_symlink() {
        return Err(invalid(format!("that is a link to {}: move it yourself", cx.files.name(&from))));
    } else if from == cx.files.root() {
        return Err(invalid("that is the workspace root: give a file or a folder in it".to_owned()));
    }
    Ok(from)
}

/// With the links above it resolved.
fn destination(cx: &Context<'_>, from: &Path, path: &Path) -> Result<PathBuf> {
    let full = normalize(&cx.files.root().join(path));
    let existing = full.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(&full);
    let folder = cx.files.resolve(existing)?;
    let to: PathBuf = folder.iter().chain(full.iter().skip(existing.iter().count())).collect();
    let name = cx.files.name(&to);
    if existing == full {
        Err(invalid(format!("{name} already exists: give the whole new path, with its last name")))
    } else if !folder.is_dir() {
        Err(invalid(format!("{} is a file, so {name} cannot be made: give another path", cx.files.name(&folder))))
    } else if to.starts_with(from) {
        Err(invalid(format!("{name} is inside the folder that would move: give a path outside it")))
    } else {
        Ok(to)
    }
}

/// Scripts, settings, prose and strings name files too, and no check reads those.
fn note_leftovers(cx: &Context<'_>, moved: &Move, changes: &[FileChange]) -> Outcome<()> {
    let name = moved.old_name();
    let mut old_paths = vec![if moved.is_folder() { format!("{name}/") } else { file_name(&moved.from).to_owned() }];
    old_paths.extend(["\"", "'"].map(|quote| format!("{quote}.{name}{quote}")));
    if let Some(folder) = moved.from.parent() {
        old_paths.extend(["/", "."].map(|separator| [file_name(folder), name].join(separator)));
    }
    let mut places = Vec::new();
    for file in mentions::all(cx, name)?.iter() {
        let relative = cx.files.relative(file);
        let change = changes.iter().find(|change| change.before.as_ref().is_some_and(|(path, _)| path == relative));
        let Ok(source) = cx.files.read(file) else { continue };
        let (path, text) =
            change.and_then(|it| it.after.as_ref()).map_or((relative, source.text()), |it| (&it.0, &it.1));
        for (index, line) in text.lines().enumerate() {
            if occurrences(line, name).next().is_some() && old_paths.iter().any(|old_path| line.contains(old_path)) {
                places.push(format!("{}:{}", cx.files.name(&cx.files.root().join(path)), index + 1));
            }
        }
    }
    if !places.is_empty() {
        let count = counted(places.len(), "line");
        places.truncate(limits::NAMED_LINES);
        cx.note(format!("After the diff, {count} may still name the old path: see {}.", places.join(", ")));
    }
    Ok(())
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}
