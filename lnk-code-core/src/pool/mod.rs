//! Keeps tools running for many callers at once. It knows a tool only as a [`Checker`](crate::extension::Checker).
//!
//! Each pair of a tool and a root has an [`Actor`]: a queue of jobs, and a thread that starts the tool, tells it of
//! changes and runs its checks. A caller takes a [`Lease`] on an actor, and may leave at any time without harm to the
//! others. This file decides which tools may run; `routing.rs` decides which a file needs.

mod absences;
mod actor;
mod health;
mod instance;
mod lease;
mod membership;
mod project;
mod reason;
mod routing;
mod running;
#[cfg(test)]
mod tests;
mod toolbox;
mod user_checkers;
mod worker;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit};

use self::actor::Actor;
pub(crate) use self::lease::{CheckResult, Lease};
pub(crate) use self::membership::Membership;
pub(crate) use self::project::Project;
pub(crate) use self::routing::{Route, Router, Survey, Tools};
pub use self::running::RunningServer;
pub(crate) use self::toolbox::Toolbox;
use crate::base::deadline::{Deadline, Outcome};
use crate::base::limits;
use crate::base::sync::{Wakers, lock};
use crate::sandbox;
use crate::vfs::Vfs;

#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolOptions {
    /// If this is set, memory does not count.
    pub(crate) max_servers: Option<usize>,
    /// What all tools together may take. By default, half of the machine's memory.
    pub(crate) memory_budget: Option<u64>,
    pub(crate) idle_timeout: Duration,
    pub(crate) hang_timeout: Duration,
}

impl Default for PoolOptions {
    fn default() -> PoolOptions {
        PoolOptions { max_servers: None, memory_budget: None, idle_timeout: limits::IDLE, hang_timeout: limits::HANG }
    }
}

/// Dropping it stops every tool.
pub(crate) struct Pool {
    options: PoolOptions,
    /// Whether there are several tools, which must then share the places.
    has_several_tools: bool,
    actors: Mutex<HashMap<Key, Arc<Actor>>>,
    /// Callers that wait for a place. An actor wakes them when it may have become idle.
    waiting: Arc<Mutex<Wakers>>,
}

type Key = (Tree, Project);

/// The files that a tool sees. One that is given unsaved text serves no other caller.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Tree {
    root: PathBuf,
    has_unsaved_files: bool,
}

impl Tree {
    fn of(vfs: &Vfs) -> Tree {
        Tree { root: vfs.root().path().to_owned(), has_unsaved_files: vfs.root().has_unsaved_files() }
    }
}

impl Pool {
    pub(crate) fn new(options: PoolOptions, tools: usize) -> Pool {
        Pool { options, has_several_tools: tools > 1, actors: Mutex::default(), waiting: Arc::default() }
    }

    /// How many tools may run at once, whatever their memory.
    pub(crate) fn capacity(&self) -> usize {
        self.options.max_servers.unwrap_or_else(|| {
            let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(usize::MAX, |(soft, _)| soft as usize);
            let affordable = descriptors.saturating_sub(limits::OTHER_DESCRIPTORS) / limits::DESCRIPTORS_PER_SERVER;
            affordable.clamp(1, limits::SERVERS)
        })
    }

    /// Whether this project's tool runs, or is starting.
    pub(crate) fn is_running(&self, vfs: &Vfs, project: &Project) -> bool {
        lock(&self.actors).get(&key(vfs, project)).is_some_and(|actor| actor.takes_a_place())
    }

    /// Waits only if the tool is not running, and every tool that could make way for it is at work.
    pub(crate) fn lease(&self, vfs: &Arc<Vfs>, project: &Project, deadline: &Deadline) -> Outcome<Lease> {
        project.tool.check_enabled()?;
        let key = key(vfs, project);
        loop {
            let wake_rx = lock(&self.waiting).register();
            let mut actors = lock(&self.actors);
            if let Some(evicted) = self.make_room(&mut actors, &key) {
                let new = || Arc::new(Actor::new(project.clone(), vfs.clone(), self.options, self.waiting.clone()));
                let actor = actors.entry(key).or_insert_with(new).clone();
                let lease = Lease::new(actor.clone());
                drop(actors);
                actor.stop_if_hung();
                for actor in evicted {
                    actor.close();
                }
                return Ok(lease);
            }
            drop(actors);
            deadline.receive(&wake_rx, None, || "all servers that may run were busy with other projects".to_owned())?;
        }
    }

    /// Takes out the idle actors that must go before this one may run, the least recently used first.
    /// `None` if that would not be enough.
    fn make_room(&self, actors: &mut HashMap<Key, Arc<Actor>>, key: &Key) -> Option<Vec<Arc<Actor>>> {
        let own = actors.get(key);
        if own.is_some_and(|actor| actor.is_busy()) {
            return Some(Vec::new());
        }
        let capacity = self.capacity();
        let busy: Vec<&Key> = actors.iter().filter(|(_, actor)| actor.is_busy()).map(|(key, _)| key).collect();
        let busy_of_this_tool = busy.iter().filter(|(_, project)| project.tool.id() == key.1.tool.id()).count();
        // One tool never keeps every place busy, so that a slow one cannot shut the others out.
        if busy.len() >= capacity || busy_of_this_tool >= (capacity - usize::from(self.has_several_tools)).max(1) {
            return None;
        }
        if own.is_some_and(|actor| actor.takes_a_place()) {
            return Some(Vec::new());
        }

        // One whose start failed has no tool, but still has a thread.
        for (_, actor) in actors.extract_if(|_, actor| !actor.takes_a_place() && !actor.has_crashed()) {
            actor.close();
        }
        let budget = self.memory_budget();
        let mut running: Vec<(Key, u64)> = Vec::new();
        for (key, actor) in actors.iter().filter(|(_, actor)| actor.takes_a_place()) {
            running.push((key.clone(), if budget.is_some() { actor.memory() } else { 0 }));
        }
        running.sort_by_cached_key(|(key, _)| actors[key].last_use());
        let mut count = running.len() + 1;
        let mut memory = running.iter().map(|(_, bytes)| bytes).sum::<u64>() + limits::ASSUMED_SERVER_BYTES;
        let fits = |count: usize, memory: u64| count <= capacity && budget.is_none_or(|budget| memory <= budget);
        let mut evicted = Vec::new();
        for (key, bytes) in running.into_iter().filter(|(key, _)| !actors[key].is_busy()) {
            if fits(count, memory) {
                break;
            }
            count -= 1;
            memory -= bytes;
            evicted.push(key);
        }
        // Each tool may run for one project, whatever memory the others hold.
        if !fits(count, memory) && (count > capacity || busy_of_this_tool > 0) {
            return None;
        }
        Some(evicted.iter().filter_map(|key| actors.remove(key)).collect())
    }

    pub(crate) fn memory_budget(&self) -> Option<u64> {
        if self.options.max_servers.is_some() {
            return None;
        }
        let default = || sandbox::memory_limit().map_or(limits::ASSUMED_MEMORY_BUDGET, |bytes| bytes / 2);
        Some(self.options.memory_budget.unwrap_or_else(default))
    }
}

fn key(vfs: &Vfs, project: &Project) -> Key {
    (Tree::of(vfs), project.clone())
}

impl Drop for Pool {
    fn drop(&mut self) {
        for actor in lock(&self.actors).values() {
            actor.close();
        }
    }
}
