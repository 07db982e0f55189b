//! What a pool's owner may see of its running tools, and how it makes one go.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::actor::Actor;
use super::{Pool, Tree};
use crate::base::limits;
use crate::base::sync::lock;
use crate::vfs::Vfs;

/// A server that runs, or is starting.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunningServer {
    /// The name of the language that it serves.
    pub language: String,
    /// Its program's name.
    pub program: String,
    /// The full path of its project's root.
    pub root: PathBuf,
    /// What it and its children take. Where that cannot be measured, 256 MiB is assumed.
    pub memory_bytes: u64,
    /// The time since its last use. `None` while it is in use.
    pub idle: Option<Duration>,
}

impl Pool {
    pub(crate) fn running(&self) -> Vec<RunningServer> {
        // Measuring reads /proc, which no call should wait for.
        let actors: Vec<Arc<Actor>> = lock(&self.actors).values().cloned().collect();
        actors.iter().filter(|actor| actor.takes_a_place()).map(|actor| describe(actor)).collect()
    }

    pub(crate) fn retire_least_recently_used(&self) -> bool {
        // A lease is taken under this lock too, so the actor cannot become busy meanwhile.
        let mut actors = lock(&self.actors);
        let idle = actors.iter().filter(|(_, actor)| actor.takes_a_place() && !actor.is_busy());
        let oldest = idle.min_by_key(|(_, actor)| actor.last_use()).map(|(key, _)| key.clone());
        let Some(actor) = oldest.and_then(|key| actors.remove(&key)) else { return false };
        drop(actors);
        actor.close();
        true
    }

    /// Stops the tools of one workspace, which no call may be using.
    pub(crate) fn close_workspace(&self, vfs: &Vfs) {
        let own = Tree::of(vfs);
        let closed: Vec<_> = lock(&self.actors).extract_if(|(tree, _), _| *tree == own).collect();
        for (_, actor) in closed {
            actor.close();
        }
    }
}

fn describe(actor: &Actor) -> RunningServer {
    let (tool, checker) = (&actor.project.tool, actor.checker());
    let command = checker.as_ref().map(|checker| checker.info().command).unwrap_or_default();
    let program = command.first().and_then(|program| program.rsplit('/').next()).unwrap_or(tool.program_name());
    let usage = checker.and_then(|checker| checker.usage());
    RunningServer {
        language: tool.language().to_owned(),
        program: program.to_owned(),
        root: actor.project.root.to_path_buf(),
        memory_bytes: usage.map_or(limits::ASSUMED_SERVER_BYTES, |usage| usage.memory_bytes),
        idle: (!actor.is_busy()).then(|| actor.last_use().elapsed()),
    }
}
