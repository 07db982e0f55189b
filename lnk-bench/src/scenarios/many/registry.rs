//! The agents on this machine. Each is one folder: its record, its configuration and its project.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::real_harness::HarnessRecord;
use crate::system::home;
use crate::system::machine::{self, Processes};

const RECORD: &str = "record.json";
/// Holds the agent's process id, and is locked for as long as that process lives. So a reused id is never taken for it.
const PID: &str = "pid";

/// A folder of agents.
pub(crate) struct Registry(PathBuf);

pub(crate) struct Agent {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) harness: String,
    pub(crate) server: String,
    /// The run that made it.
    pub(crate) run: String,
    /// The build of Link Code that it runs.
    pub(crate) link_code: PathBuf,
    pub(crate) seed: u64,
    /// For a real harness.
    #[serde(rename = "seat", skip_serializing_if = "Option::is_none")]
    pub(crate) real_harness: Option<HarnessRecord>,
}

impl Registry {
    /// Under the user's state directory.
    pub(crate) fn users() -> Result<Registry> {
        let state = match std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|state| state.is_absolute()) {
            Some(state) => state,
            None => home::users()?.join(".local/state"),
        };
        Ok(Registry(state.join("lnk-bench/agents")))
    }

    /// Under the state directory of the bench's own home.
    pub(crate) fn within(home: &Path) -> Registry {
        Registry(home.join(".local/state/lnk-bench/agents"))
    }

    pub(crate) fn agents(&self) -> Result<Vec<Agent>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", self.0.display()))?,
        };
        let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let agent =
            |entry: fs::DirEntry| Agent { name: entry.file_name().to_string_lossy().into(), folder: entry.path() };
        let mut agents: Vec<_> = folders.map(agent).collect();
        agents.sort_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
        Ok(agents)
    }

    /// Fails if the name is taken, so two runs that start together cannot share an agent.
    pub(super) fn create(&self, name: String, record: &Record) -> Result<Agent> {
        let folder = self.0.join(&name);
        let made = fs::create_dir_all(&self.0).and_then(|()| fs::DirBuilder::new().mode(0o700).create(&folder));
        made.with_context(|| format!("cannot create the agent {name} in {}", self.0.display()))?;
        fs::write(folder.join(RECORD), serde_json::to_vec_pretty(record)?)?;
        Ok(Agent { name, folder })
    }
}

impl Agent {
    pub(crate) fn record(&self) -> Result<Record> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(self.folder.join(RECORD))?)?);
        read().with_context(|| format!("{} is not an agent's folder", self.folder.display()))
    }

    /// Marks this process as the agent, until the file is closed.
    pub(super) fn mark_running(&self) -> Result<File> {
        if let Some(id) = self.process_id() {
            bail!("{} is running already, as process {id}", self.name);
        }
        fs::write(self.folder.join(PID), std::process::id().to_string())?;
        let file = File::open(self.folder.join(PID))?;
        file.lock()?;
        Ok(file)
    }

    /// Its process, if it is running.
    pub(crate) fn process_id(&self) -> Option<u32> {
        let file = File::open(self.folder.join(PID)).ok()?;
        let is_running = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        // To `kill`, zero and what it reads as negative mean whole groups of processes.
        let id = std::io::read_to_string(file).ok()?.parse::<i32>().ok().filter(|&id| is_running && id > 1)?;
        u32::try_from(id).ok()
    }

    /// Stops it and all that it started, and removes its folder.
    pub(crate) fn delete(&self) -> Result<()> {
        if let Some(id) = self.process_id() {
            machine::stop(&Processes::list().tree(id));
        }
        home::remove(&self.folder)
    }
}
