//! Describes the machine, and lists, measures and kills processes.

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};
use serde::{Deserialize, Serialize};
use sysinfo::{
    CpuRefreshKind, MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, RefreshKind, System,
    UpdateKind,
};

use crate::system::interrupt;

const MEGABYTE: f64 = 1e6;

/// Stored with every run, so a field may be added and never changed.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Machine {
    pub(crate) name: String,
    pub(crate) cpu: String,
    pub(crate) cores: usize,
    pub(crate) memory_mb: u64,
    pub(crate) kernel: String,
    /// The one-minute load average when the run began.
    pub(crate) load: f64,
}

pub(crate) fn describe() -> Machine {
    let wanted =
        RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::everything());
    let system = System::new_with_specifics(wanted);
    Machine {
        name: System::host_name().unwrap_or_default(),
        cpu: system.cpus().first().map(|cpu| cpu.brand().trim().to_owned()).unwrap_or_default(),
        cores: thread::available_parallelism().map_or(0, usize::from),
        memory_mb: system.total_memory() / 1_000_000,
        kernel: System::kernel_long_version(),
        load: System::load_average().one,
    }
}

/// The processes that were running at one moment.
pub(crate) struct Processes(System);

impl Processes {
    pub(crate) fn list() -> Processes {
        Processes::with(ProcessRefreshKind::nothing().with_memory().with_cpu())
    }

    fn with(details: ProcessRefreshKind) -> Processes {
        let mut system = System::new();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
        Processes(system)
    }

    pub(crate) fn descendants(&self, root: u32) -> Vec<u32> {
        self.tree(root).split_off(1)
    }

    /// `root`, then all below it.
    pub(crate) fn tree(&self, root: u32) -> Vec<u32> {
        let mut tree = vec![root];
        let mut next = 0;
        while let Some(&parent) = tree.get(next) {
            let children = self.0.processes().values().filter(|child| child.parent() == Some(Pid::from_u32(parent)));
            let new: Vec<_> = children.map(|child| child.pid().as_u32()).filter(|id| !tree.contains(id)).collect();
            tree.extend(new);
            next += 1;
        }
        tree
    }

    /// The sum of these processes' resident memory.
    pub(crate) fn megabytes(&self, ids: &[u32]) -> f64 {
        self.each(ids).map(sysinfo::Process::memory).sum::<u64>() as f64 / MEGABYTE
    }

    fn each(&self, ids: &[u32]) -> impl Iterator<Item = &sysinfo::Process> {
        ids.iter().filter_map(|&id| self.0.process(Pid::from_u32(id)))
    }
}

/// The processes whose program is in `home`, or whose HOME it is.
pub(crate) fn processes_in_home(home: &Path) -> Vec<u32> {
    let details = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always).with_environ(UpdateKind::Always);
    let mut variable = OsString::from("HOME=");
    variable.push(home);
    let Processes(system) = Processes::with(details);
    let found = system.processes().values().filter(|process| {
        process.environ().contains(&variable) || process.exe().is_some_and(|program| program.starts_with(home))
    });
    found.map(|process| process.pid().as_u32()).collect()
}

/// Kills these processes, and waits a few seconds at most until they can no longer write anything.
pub(crate) fn stop(ids: &[u32]) {
    for &id in ids {
        let _ = kill(nix::unistd::Pid::from_raw(id.cast_signed()), Signal::SIGKILL);
    }
    // Only a parent can wait for a process, so look instead.
    let deadline = Instant::now() + Duration::from_secs(5);
    let is_running =
        |process: &sysinfo::Process| !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead);
    while !ids.is_empty() && Processes::list().each(ids).any(is_running) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until our children have stopped computing, so that one subject's indexing is not in another's time.
pub(crate) fn wait_until_idle() {
    const WINDOW: Duration = Duration::from_millis(200);
    const IDLE_MILLISECONDS: u64 = 20;
    let spent = || {
        let processes = Processes::list();
        let children = processes.descendants(std::process::id());
        processes.each(&children).map(sysinfo::Process::accumulated_cpu_time).sum::<u64>()
    };
    let deadline = Instant::now() + Duration::from_secs(30);
    let mut before = spent();
    while Instant::now() < deadline && !interrupt::happened() {
        thread::sleep(WINDOW);
        let now = spent();
        if now.abs_diff(before) <= IDLE_MILLISECONDS {
            return;
        }
        before = now;
    }
}

/// The kernel's switch that empties the machine's file cache.
pub(crate) struct FileCache(PathBuf);

impl FileCache {
    /// Fails now, and not in the middle of a run, if the switch cannot be written.
    pub(crate) fn open() -> Result<FileCache> {
        // Tests name another file, since the real one slows everything else on the machine.
        let switch = std::env::var_os("LNK_BENCH_DROP_CACHES_FILE").unwrap_or("/proc/sys/vm/drop_caches".into());
        let cache = FileCache(switch.into());
        cache.switch()?;
        Ok(cache)
    }

    pub(crate) fn empty(&self) -> Result<()> {
        // The kernel drops only pages that are already on disk.
        nix::unistd::sync();
        Ok(self.switch()?.write_all(b"3\n")?)
    }

    fn switch(&self) -> Result<std::fs::File> {
        OpenOptions::new().append(true).open(&self.0).with_context(|| {
            format!("--drop-caches needs Linux and root, to write {}: run as root, or leave it out", self.0.display())
        })
    }
}
