//! Chooses the folder that holds every cache.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::inline_path;

/// The user's folder, or a temporary one where that is read-only, as it is inside an agent's sandbox.
pub(super) fn find(environment: &Environment, workspace_root: Option<&Path>) -> Result<PathBuf> {
    let Some(caches) = environment.xdg_folder("XDG_CACHE_HOME", ".cache") else {
        return Err(Error::new(ErrorKind::Sandbox, "there is no folder for caches: set HOME or XDG_CACHE_HOME"));
    };
    let usual = caches.join("lnk-code");
    check_outside(&usual, workspace_root, "XDG_CACHE_HOME")?;
    if !is_read_only(&usual) {
        return Ok(usual);
    }
    let temporary = std::env::temp_dir().join(format!("lnk-code-{}", geteuid()));
    check_outside(&temporary, workspace_root, "TMPDIR")?;
    make_private(&temporary).map_err(|error| {
        let (usual, temporary) = (inline_path(&usual), inline_path(&temporary));
        let message = format!(
            "cannot make a cache in {usual}, which is read-only, nor in {temporary}: {error}. \
             Set XDG_CACHE_HOME or TMPDIR to a writable folder"
        );
        Error::new(ErrorKind::Sandbox, message)
    })
}

fn nearest_existing(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find_map(|folder| folder.canonicalize().ok())
}

fn check_outside(home: &Path, workspace_root: Option<&Path>, variable: &str) -> Result<()> {
    if workspace_root.is_some_and(|root| nearest_existing(home).is_some_and(|real| real.starts_with(root))) {
        let message = format!(
            "the caches would be written in the workspace root, at {}: set {variable} to a folder outside it",
            inline_path(home)
        );
        return Err(Error::new(ErrorKind::Sandbox, message));
    }
    Ok(())
}

/// By trying, since `access` does not know what Landlock or Seatbelt will deny.
fn is_read_only(folder: &Path) -> bool {
    let Some(Err(error)) = nearest_existing(folder).map(tempfile::tempfile_in) else { return false };
    matches!(error.kind(), io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied)
}

/// Other users can write beside it, so one that was there already must be ours alone. Gives its real path.
fn make_private(folder: &Path) -> io::Result<PathBuf> {
    match DirBuilder::new().mode(0o700).create(folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    let found = folder.symlink_metadata()?;
    if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o077 != 0 {
        return Err(io::Error::other("it is not a folder of yours alone"));
    }
    folder.canonicalize()
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_temporary_folder_that_is_a_link_or_open_to_others_is_refused() {
        let top = tempfile::tempdir().unwrap();
        let [own, link] = ["own", "link"].map(|name| top.path().join(name));
        assert_eq!(make_private(&own).unwrap(), make_private(&own).unwrap());
        symlink(&own, &link).unwrap();
        assert!(make_private(&link).is_err());
        fs::set_permissions(&own, Permissions::from_mode(0o777)).unwrap();
        assert!(make_private(&own).is_err());
    }
}
