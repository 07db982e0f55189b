//! One server for each language and root: started once, restarted, and stopped when idle or crowded out.

mod builder;
mod session;
mod slot;
mod worker;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use crossbeam_channel::{Sender, bounded};

pub use self::builder::ServerPoolBuilder;
pub(crate) use self::session::{Profile, Session};
pub(crate) use self::slot::{Request, Slot};
use crate::call::{Call, Outcome};
use crate::error::{Error, ErrorKind, Result};
use crate::files::{Folder, Project, Tree};
use crate::sandbox::Launcher;
use crate::spec::ServerSpec;
use crate::sync::lock;
use crate::text::inline;
use crate::workspace::Workspace;

/// Starts language servers as they are needed, and stops them all when its last clone and workspace are dropped.
#[derive(Clone)]
pub struct ServerPool(Arc<Shared>);

struct Shared {
    specs: Arc<[ServerSpec]>,
    launcher: Arc<Launcher>,
    max_servers: usize,
    idle: Duration,
    /// Workspaces on one folder share its picture of the disk, and so its servers.
    trees: Mutex<HashMap<PathBuf, Weak<Mutex<Tree>>>>,
    seats: Mutex<Seats>,
}

#[derive(Default)]
struct Seats {
    taken: HashMap<Key, Seat>,
    /// Dropping these wakes the calls that wait for a seat.
    waiters: Vec<Sender<()>>,
}

/// The files folder, and the project in it.
type Key = (PathBuf, Project);

struct Seat {
    slot: Arc<Slot>,
    leases: usize,
    last_use: Instant,
}

/// Keeps a server from being crowded out, or stopped as idle, while a call uses it.
pub(crate) struct Lease<'a> {
    pool: &'a Shared,
    key: Key,
    pub(crate) slot: Arc<Slot>,
}

impl ServerPool {
    /// Begins with the built-in sandbox and the built-in languages.
    pub fn builder() -> ServerPoolBuilder {
        ServerPoolBuilder::default()
    }

    /// A files folder to ask questions about. Nothing is read or started until the first question.
    pub fn workspace(&self, folder: impl AsRef<Path>) -> Result<Workspace> {
        let folder = Folder::open(folder.as_ref())?;
        let mut trees = lock(&self.0.trees);
        trees.retain(|_, tree| tree.strong_count() > 0);
        let tree = trees.get(folder.root()).and_then(Weak::upgrade);
        let tree = tree.unwrap_or_else(|| Arc::new(Mutex::new(Tree::new(folder.clone()))));
        trees.insert(folder.root().to_owned(), Arc::downgrade(&tree));
        Ok(Workspace::new(self.clone(), folder, tree))
    }

    pub(crate) fn specs(&self) -> &Arc<[ServerSpec]> {
        &self.0.specs
    }

    pub(crate) fn max_servers(&self) -> usize {
        self.0.max_servers
    }

    /// Waits only if every seat that this language may have is in use by a call.
    pub(crate) fn lease(
        &self,
        folder: &Folder,
        tree: &Arc<Mutex<Tree>>,
        project: &Project,
        call: &Call,
    ) -> Outcome<Lease<'_>> {
        let pool = &*self.0;
        let spec = &pool.specs[project.language];
        refuse_unusable(spec)?;
        let key = (folder.root().to_owned(), project.clone());
        loop {
            let mut seats = lock(&pool.seats);
            if !pool.has_room(&seats, &key) {
                let (waiter, freed) = bounded(0);
                seats.waiters.push(waiter);
                drop(seats);
                call.receive(&freed, None, || "all servers that may run were busy with other projects".to_owned())?;
                continue;
            }
            let is_full = !seats.taken.contains_key(&key) && seats.taken.len() >= pool.max_servers;
            let evicted = if is_full { seats.evict() } else { None };
            let seat = seats.taken.entry(key.clone()).or_insert_with(|| {
                let slot = Slot::new(
                    spec.clone(),
                    project.root.clone(),
                    folder.clone(),
                    tree.clone(),
                    pool.launcher.clone(),
                    pool.idle,
                );
                Seat { slot: Arc::new(slot), leases: 0, last_use: Instant::now() }
            });
            seat.leases += 1;
            let lease = Lease { pool, key, slot: seat.slot.clone() };
            drop(seats);
            drop(evicted);
            return Ok(lease);
        }
    }
}

impl Shared {
    /// One language never keeps every seat busy, so that a slow one cannot shut the others out.
    fn has_room(&self, seats: &Seats, key: &Key) -> bool {
        let busy = || seats.taken.iter().filter(|(_, seat)| seat.leases > 0).map(|(key, _)| key);
        let share = (self.max_servers - usize::from(self.specs.len() > 1)).max(1);
        let of_this_language = busy().filter(|(_, project)| project.language == key.1.language).count();
        busy().any(|other| other == key) || (busy().count() < self.max_servers && of_this_language < share)
    }
}

impl Seats {
    fn evict(&mut self) -> Option<Seat> {
        let unused = self.taken.iter().filter(|(_, seat)| seat.leases == 0);
        let oldest = unused.min_by_key(|(_, seat)| seat.last_use)?.0.clone();
        self.taken.remove(&oldest)
    }
}

fn refuse_unusable(spec: &ServerSpec) -> Result<()> {
    let language = &spec.language;
    let why = match &spec.unavailable {
        Some(why) => format!("{} is unavailable: {}", inline(spec.program_name()), why.replace(char::is_control, " ")),
        None if spec.command.is_empty() => "it is turned off. Give it a command to turn it on".to_owned(),
        None => return Ok(()),
    };
    Err(Error::new(ErrorKind::NoServer, format!("no language server for {language}: {why}")))
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.slot.close();
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut seats = lock(&self.pool.seats);
        if let Some(seat) = seats.taken.get_mut(&self.key) {
            seat.leases -= 1;
            seat.last_use = Instant::now();
        }
        seats.waiters.clear();
    }
}

impl fmt::Debug for ServerPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerPool").field("specs", &self.0.specs).finish_non_exhaustive()
    }
}
