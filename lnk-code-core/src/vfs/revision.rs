//! Reads a git revision as an overlay on the disk. It runs no program, so a repository's configuration runs none either.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fmt::Display;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use gix::ObjectId;
use gix::object::tree::EntryKind;

use super::overlay::{Content, Overlay};
use super::root::Root;
use super::snapshot::Snapshot;
use crate::base::deadline::{Deadline, Outcome};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::text::{inline, inline_path};

const ACTIVITY: &str = "the files were being compared with the revision";

pub(crate) struct Repository {
    git: gix::Repository,
    top: PathBuf,
}

/// The files of one revision.
pub(crate) struct Revision {
    pub(crate) tree: ObjectId,
    files: BTreeMap<PathBuf, (ObjectId, EntryKind)>,
    /// Whether the disk's file is the revision's, with the change of that file for which this holds.
    is_same: HashMap<PathBuf, (u64, bool)>,
}

impl Repository {
    pub(crate) fn open(root: &Root) -> Result<Repository> {
        let refuse = |why: &str| {
            let message = format!("{} {why}, so there is no revision to compare with", inline_path(root.path()));
            Error::new(ErrorKind::InvalidArgument, message)
        };
        let top = root.repository().ok_or_else(|| refuse("is in no git repository"))?;
        if top != root.reach().path() {
            return Err(refuse("is in a git repository whose top may not be read"));
        }
        let git = gix::open_opts(top, gix::open::Options::isolated())
            .map_err(|error| refuse("is in a git repository that cannot be opened").quoting(error.to_string()))?;
        Ok(Repository { git, top: top.to_owned() })
    }

    /// The tree that a name such as `HEAD~2` or `origin/main` stands for.
    pub(crate) fn find(&self, name: &str) -> Result<ObjectId> {
        let object =
            self.git.rev_parse_single(name).ok().filter(|_| !name.contains(':')).and_then(|id| id.object().ok());
        if let Some(tree) = object.and_then(|object| object.peel_to_tree().ok()) {
            return Ok(tree.id);
        }
        let message = format!("`{}` is not a revision of this repository", inline(name));
        Err(if self.git.shallow_file().is_ok_and(|file| file.exists()) {
            let fix = "git fetch --unshallow";
            Error::new(ErrorKind::InvalidArgument, format!("{message}, which is a shallow clone. Run `{fix}`"))
                .with_fix(fix)
        } else {
            Error::new(ErrorKind::InvalidArgument, format!("{message}: give a commit, a branch or a tag, such as HEAD"))
        })
    }

    pub(crate) fn revision(&self, tree: ObjectId) -> Result<Revision> {
        let root = self.git.find_tree(tree).map_err(unreadable)?;
        let mut files = BTreeMap::new();
        for entry in root.traverse().breadthfirst.files().map_err(unreadable)? {
            let path = Path::new(OsStr::from_bytes(&entry.filepath));
            let is_plain = |part: Component<'_>| matches!(part, Component::Normal(name) if name != ".git");
            if !entry.mode.is_tree() && path.components().all(is_plain) {
                files.insert(self.top.join(path), (entry.oid, entry.mode.kind()));
            }
        }
        Ok(Revision { tree, files, is_same: HashMap::new() })
    }

    /// What turns the disk into the revision. `disk` must be of the repository's top. What git ignores stays, as it
    /// does in a checkout, and so do submodules.
    pub(crate) fn overlay(&self, revision: &mut Revision, disk: &Snapshot, deadline: &Deadline) -> Outcome<Overlay> {
        let Revision { files, is_same, .. } = revision;
        let is_submodule = |path: &Path| files.get(path).is_some_and(|(_, kind)| *kind == EntryKind::Commit);
        let added = disk.files(disk.root(), |path, info| {
            !info.is_ignored
                && !files.contains_key(path)
                && !path.ends_with(".git")
                && !path.ancestors().any(is_submodule)
        });
        let mut overlay: Overlay = added.into_iter().map(|path| (path, None)).collect();
        for (path, &(id, kind)) in files.iter().filter(|(_, (_, kind))| *kind != EntryKind::Commit) {
            let is_unchanged = match disk.info(path).filter(|info| info.is_file) {
                Some(info) => match is_same.get(path) {
                    Some(&(changed, is_same)) if changed == info.changed => is_same,
                    _ => {
                        deadline.check(ACTIVITY)?;
                        let has_content = self.has_content(disk, path, id);
                        is_same.insert(path.clone(), (info.changed, has_content));
                        has_content
                    }
                },
                // A committed package is shared with the disk, whatever its revision.
                None => path.symlink_metadata().is_ok_and(|found| !found.is_dir()),
            };
            if !is_unchanged && self.git.find_header(id).map_err(unreadable)?.size() <= limits::FILE_BYTES as u64 {
                let bytes = self.git.find_blob(id).map_err(unreadable)?.take_data();
                let content = if kind == EntryKind::Link {
                    Content::Link(OsStr::from_bytes(&bytes).into())
                } else {
                    Content::Bytes(bytes)
                };
                overlay.insert(path.clone(), Some(content));
            }
        }
        Ok(overlay)
    }

    fn has_content(&self, disk: &Snapshot, path: &Path, id: ObjectId) -> bool {
        let link = path.read_link().map(|target| target.into_os_string().into_vec());
        let Ok(bytes) = link.or_else(|_| disk.vfs.root.read_bytes(path)) else { return false };
        let is_stored = |bytes: &[u8]| {
            gix::objs::compute_hash(self.git.object_hash(), gix::objs::Kind::Blob, bytes).is_ok_and(|hash| hash == id)
        };
        // With `core.autocrlf` or an `eol` attribute, git stores other line ends than it checks out.
        is_stored(&bytes) || is_stored(&gix::bstr::ByteSlice::replace(&bytes[..], "\r\n", "\n"))
    }
}

fn unreadable(error: impl Display) -> Error {
    let message =
        "the repository lacks a part of that revision, as a partial clone may: check it out once, or fetch it";
    Error::new(ErrorKind::File, message).quoting(error.to_string())
}
