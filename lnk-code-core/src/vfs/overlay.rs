//! Another tree, told as its differences from the disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// By full path. `None` takes a file away.
pub(crate) type Overlay = BTreeMap<PathBuf, Option<Content>>;

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Bytes(Vec<u8>),
    /// A symbolic link, with what it holds.
    Link(PathBuf),
    /// Whatever the disk has at this other path.
    MovedFrom(PathBuf),
}
