//! The signs by which a project shows that it uses a tool: `FILE`, or `FILE:TEXT` for a file that holds the text.
//! The file's name may begin or end with `*`.

use std::path::Path;

use crate::base::path::{file_name, name_matches};
use crate::vfs::Snapshot;

/// The first of the marks that this folder has.
pub(crate) fn find<'m>(files: &Snapshot, folder: &Path, marks: &'m [String]) -> Option<&'m str> {
    marks.iter().map(String::as_str).find(|mark| {
        let (name, text) = mark.split_once(':').unwrap_or((mark, ""));
        let path = folder.join(name);
        let has_text = |file: &Path| match text {
            "" => files.exists(file),
            _ => files.read_configuration(file).is_ok_and(|content| content.contains(text)),
        };
        if !name.contains('*') {
            return has_text(&path);
        }
        let siblings = files.children(path.parent().unwrap_or(folder));
        siblings.iter().any(|file| name_matches(file_name(&path), file_name(file)) && has_text(file))
    })
}
