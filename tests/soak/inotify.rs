//! The edit loop while the tool's watcher fails. Only the tool's own queue and its own user namespace are touched.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use anyhow::{Result, ensure};
use lnk_testkit::{EditLoop, McpClient, Server};

use crate::rig::Rig;

const MOST_WATCHES: usize = 40;

/// The queue is full before each edit, so that the edit's own events are the ones that are lost.
pub(crate) fn overflow(server: Server, count: usize, seed: u64) -> Result<String> {
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")?.trim().parse()?;
    let rig = Rig::new(server)?;
    let flood = |_| {
        // The kernel folds an event into the last one if they are the same.
        let files = [File::create(rig.files().join("a.log"))?, File::create(rig.files().join("b.log"))?];
        Ok((0..=queue).try_for_each(|event| (&files[event % 2]).write_all(b"x"))?)
    };
    let (figures, log) = edit_loop(&rig, rig.serve(&[]), count, seed, flood)?;
    let overflows = log.matches("events were lost").count();
    ensure!(overflows >= count - 1, "the queue overflowed only {overflows} times");
    Ok(format!("{figures}; the queue overflowed {overflows} times"))
}

/// The watches run out a quarter of the way through.
pub(crate) fn exhaustion(server: Server, count: usize, seed: u64) -> Result<String> {
    let rig = Rig::new(server)?;
    let limit = format!(r#"echo {MOST_WATCHES} > /proc/sys/user/max_inotify_watches && exec "$@""#);
    let command = rig.serve(&["unshare", "--user", "--map-root-user", "sh", "-c", &limit, "sh"]);
    let crowd = |step| {
        let folders = (0..2 * MOST_WATCHES).filter(|_| step == count / 4);
        Ok(folders.map(|number| rig.files().join(format!("empty{number}"))).try_for_each(fs::create_dir)?)
    };
    let (figures, log) = edit_loop(&rig, command, count, seed, crowd)?;
    ensure!(log.contains("cannot watch"), "the watches never ran out");
    Ok(format!("{figures}; the watches ran out after {} edits", count / 4 + 1))
}

/// Gives the tally and the tool's log.
fn edit_loop(
    rig: &Rig,
    mut command: Command,
    count: usize,
    seed: u64,
    after_step: impl Fn(usize) -> Result<()>,
) -> Result<(String, String)> {
    let mut project = rig.generate(6)?;
    let client = McpClient::spawn(command.env("LNK_CODE_LOG", "info"))?;
    let mut steps = 0..;
    let tally = EditLoop::new(seed, count).run(&mut project, |question| {
        let answer = client.errors(question.file);
        steps.next().map_or(Ok(()), &after_step).and(answer)
    })?;
    ensure!(tally.right.len() == count, "{tally}");
    Ok((format!("{count} edits: {tally}"), client.stderr()))
}
