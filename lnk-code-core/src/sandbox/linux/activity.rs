//! Whether a process tree is at work, from /proc.

use std::fs;

use nix::unistd::Pid;

/// Whether some thread at or below `reaper` is running or waiting for the disk. True where that cannot be told.
pub(crate) fn is_busy(reaper: Pid) -> bool {
    is_idle(reaper) != Some(true)
}

/// `None` if a part of the tree could not be read: most often it has just ended, which is activity too.
fn is_idle(reaper: Pid) -> Option<bool> {
    let mut processes = vec![reaper.to_string()];
    while let Some(process) = processes.pop() {
        for thread in fs::read_dir(format!("/proc/{process}/task")).ok()? {
            let thread = thread.ok()?.path();
            // The state follows the name, which is in brackets and may hold any bytes.
            let stat = fs::read(thread.join("stat")).ok()?;
            let name_end = stat.iter().rposition(|&byte| byte == b')')?;
            if matches!(stat.get(name_end + 2)?, b'R' | b'D') {
                return Some(false);
            }
            let children = fs::read_to_string(thread.join("children")).ok()?;
            processes.extend(children.split_whitespace().map(str::to_owned));
        }
    }
    Some(true)
}
