//! Whether a process tree is at work, from /proc.

use std::fs;

use nix::unistd::Pid;

/// Whether some thread at or below `reaper` is running or waiting for the disk.
///
/// `None` if a part of the tree could not be read: it has just ended, or /proc hides it.
pub(crate) fn is_busy(reaper: Pid) -> Option<bool> {
    let mut processes = vec![reaper.to_string()];
    while let Some(process) = processes.pop() {
        for thread in fs::read_dir(format!("/proc/{process}/task")).ok()? {
            let thread = thread.ok()?.path();
            // The state follows the name, which is in brackets and may hold any bytes.
            let stat = fs::read(thread.join("stat")).ok()?;
            let name_end = stat.iter().rposition(|&byte| byte == b')')?;
            if matches!(stat.get(name_end + 2)?, b'R' | b'D') {
                return Some(true);
            }
            let children = fs::read_to_string(thread.join("children")).ok()?;
            processes.extend(children.split_whitespace().map(str::to_owned));
        }
    }
    Some(false)
}
