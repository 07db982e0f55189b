//! Java.

mod checker;
mod eclipse;
mod javac;
mod jdtls;
mod maven;

use std::path::Path;

use crate::base::error::Result;
use crate::extension::toolchain::Launch;
use crate::extension::{AdapterKind, CreateCommand, Language, LanguageEntry, roots};
use crate::vfs::Snapshot;

pub(super) struct Java(pub(super) LanguageEntry);

impl Language for Java {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[jdtls::KIND]
    }

    fn command(&self, _checker: &str) -> Option<CreateCommand> {
        Some(checker::create)
    }

    /// A module belongs to the outermost build of its own kind.
    fn project_root<'a>(&self, files: &Snapshot, nearest: &roots::Nearest<'a>) -> &'a Path {
        let has_marker = |folder: &&&Path| files.has_file(&folder.join(nearest.marker));
        match nearest.marker {
            maven::POM => nearest.ancestors.iter().rfind(has_marker).unwrap_or(&nearest.folder),
            marker if marker.starts_with("settings.") => nearest.folder,
            _ => nearest.outermost,
        }
    }

    fn prepare_launch(&self, launch: &mut Launch<'_>) -> Result<()> {
        maven::launch::prepare(launch)
    }
}
