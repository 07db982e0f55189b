//! Finds a tool's program, works out what it may touch, and starts it. The language's table entry drives all of this.

mod discovery;
mod invocation;
mod launch;
mod launcher;
mod resources;
mod runner;
mod shims;
mod variables;

pub(crate) use self::discovery::ToolSearch;
pub(crate) use self::invocation::{Invocation, Output};
pub(crate) use self::launch::Launch;
pub(crate) use self::launcher::Launcher;
pub(crate) use self::resources::Resources;
pub(crate) use self::runner::Runner;
pub(crate) use self::shims::VersionManager;
pub(crate) use self::variables::{Variables, newest_first};
