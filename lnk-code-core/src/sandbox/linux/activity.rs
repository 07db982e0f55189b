//! What a process tree is doing, and how much memory there is, from /proc.

use std::fs;
use std::path::Path;

use nix::unistd::Pid;

use crate::sandbox::process::Usage;

/// What the processes at and below `reaper` use. `None` if /proc hides them.
pub(crate) fn usage(reaper: Pid) -> Option<Usage> {
    let mut usage = Usage::default();
    let mut processes = children_of(&reaper.to_string(), &mut usage)?;
    while let Some(process) = processes.pop() {
        // A process that ends meanwhile was at work a moment ago.
        let children = add_process(&process, &mut usage);
        usage.is_running |= children.is_none();
        processes.extend(children.unwrap_or_default());
    }
    Some(usage)
}

fn add_process(process: &str, usage: &mut Usage) -> Option<Vec<String>> {
    // The user and system time of the process, and of the children that it has waited for.
    let fields = stat_fields(Path::new(&format!("/proc/{process}/stat")))?;
    usage.processor_ticks += fields.get(11..15)?.iter().filter_map(|field| field.parse::<u64>().ok()).sum::<u64>();
    // Mapped files are shared between servers, and the kernel can drop them.
    usage.memory_bytes += kibibytes(&format!("/proc/{process}/status"), "RssAnon:").unwrap_or(0) * 1024;
    children_of(process, usage)
}

fn children_of(process: &str, usage: &mut Usage) -> Option<Vec<String>> {
    let mut children = Vec::new();
    for thread in fs::read_dir(format!("/proc/{process}/task")).ok()? {
        let thread = thread.ok()?.path();
        let Some(fields) = stat_fields(&thread.join("stat")) else { continue };
        usage.is_running |= matches!(fields.first()?.as_str(), "R" | "D");
        children.extend(fs::read_to_string(thread.join("children")).ok()?.split_whitespace().map(str::to_owned));
    }
    Some(children)
}

/// The fields after the name, which is in brackets and may hold any bytes.
fn stat_fields(file: &Path) -> Option<Vec<String>> {
    let stat = fs::read(file).ok()?;
    let (_, rest) = stat.split_at(stat.iter().rposition(|&byte| byte == b')')? + 1);
    Some(String::from_utf8_lossy(rest).split_whitespace().map(str::to_owned).collect())
}

/// The machine's memory, or the container's if that is less.
pub(crate) fn memory_limit() -> Option<u64> {
    let machine = kibibytes("/proc/meminfo", "MemTotal:")? * 1024;
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let container = limits.iter().find_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok());
    Some(container.map_or(machine, |container| machine.min(container)))
}

fn kibibytes(file: &str, label: &str) -> Option<u64> {
    let text = String::from_utf8_lossy(&fs::read(file).ok()?).into_owned();
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
