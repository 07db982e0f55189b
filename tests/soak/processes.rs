//! What /proc says of a process.

use std::{fmt, fs};

use anyhow::{Context, Result};

/// Every process below this one, zombies included.
pub(crate) fn descendants(id: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let lists = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect::<Vec<_>>();
    let children = lists.iter().flat_map(|list| list.split_whitespace()).flat_map(str::parse);
    children.flat_map(|child| descendants(child).into_iter().chain([child])).collect()
}

/// `None` once it has died.
pub(crate) fn name(id: u32) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    // The first thread of a killed process is a zombie while the others are still going.
    let is_dead = rest.starts_with(['Z', 'X']) && fs::read_dir(format!("/proc/{id}/task")).ok()?.count() <= 1;
    (!is_dead).then(|| name.to_owned())
}

#[derive(Clone, Copy)]
pub(crate) struct Usage {
    /// In KiB.
    pub(crate) memory: usize,
    pub(crate) peak_memory: usize,
    pub(crate) threads: usize,
    pub(crate) descriptors: usize,
    /// Its own processor time, in hundredths of a second.
    pub(crate) ticks: usize,
}

impl Usage {
    pub(crate) fn of(id: u32) -> Result<Usage> {
        let status = fs::read_to_string(format!("/proc/{id}/status"))?;
        let field = |name: &str| status.split_once(name)?.1.split_whitespace().next()?.parse().ok();
        let stat = fs::read_to_string(format!("/proc/{id}/stat"))?;
        let times = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        Ok(Usage {
            memory: field("VmRSS:").context("the tool has died")?,
            peak_memory: field("VmHWM:").context("the tool has died")?,
            threads: field("Threads:").context("the tool has died")?,
            descriptors: fs::read_dir(format!("/proc/{id}/fd"))?.count(),
            ticks: times.map(str::parse::<usize>).sum::<Result<_, _>>()?,
        })
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.1} MiB, {} threads, {} descriptors", self.memory as f64 / 1024.0, self.threads, self.descriptors)
    }
}
