//! The files folder: confined reads, what changed in it, and which project each file belongs to.

mod entry;
mod folder;
mod ignored;
mod layout;
mod log;
mod roots;
mod strays;
mod tree;
pub(crate) mod venv;

pub(crate) use self::entry::nanoseconds;
pub(crate) use self::folder::{Folder, Source};
pub(crate) use self::layout::{Layout, Project, Survey};
pub(crate) use self::log::{Change, ChangeKind};
pub(crate) use self::roots::worktree_of;
pub(crate) use self::strays::{Followed, Strays};
pub(crate) use self::tree::Tree;
