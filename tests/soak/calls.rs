//! Mixed calls from many threads, while files change under them.
//!
//! Each file goes through numbered revisions, and its text follows from the number. What an answer says of a file is
//! right if it holds for some revision from the one on disk when the call was sent to the one there when it returned.

use std::collections::BTreeSet;
use std::fs;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use anyhow::{Result, anyhow, bail, ensure};
use fastrand::Rng;
use lnk_testkit::{Language, McpClient, Server};
use serde_json::{Value, json};

use crate::processes::Usage;
use crate::rig::Rig;

const THREADS: usize = 8;
const ROUNDS: usize = 10;
const CALLS_PER_EDIT: u32 = 8;
/// File 0 declares `step`, and the others call it.
const FILES: usize = 12;

type Lines = BTreeSet<u64>;
/// For each file, the revisions that a call may have seen.
type Window = [RangeInclusive<usize>; FILES];

struct Disk {
    root: PathBuf,
    is_python: bool,
    /// For each file, the last revision whose writing has begun, and the last that is in place.
    begun: [AtomicUsize; FILES],
    saved: [AtomicUsize; FILES],
    writer: Mutex<()>,
}

/// Padding moves a file's last lines with each revision.
fn moving_line(file: usize, revision: usize) -> u64 {
    (revision % 5 + if file == 0 { 1 } else { 3 }) as u64
}

fn uses(file: usize, revision: usize) -> Lines {
    [1, 2].into_iter().filter(|_| file != 0).chain([moving_line(file, revision)]).collect()
}

/// At every third revision `step` needs an argument, and at every second a file uses a name that does not exist.
fn errors(file: usize, revision: usize, hub_revision: usize) -> Lines {
    let line = moving_line(file, revision);
    let calls = [2, line].into_iter().filter(|_| hub_revision % 3 == 2);
    calls.chain((revision % 2 == 1).then_some(line + 1)).filter(|_| file != 0).collect()
}

impl Disk {
    fn name(&self, file: usize) -> String {
        format!("m{file}.{}", if self.is_python { "py" } else { "ts" })
    }

    fn text(&self, file: usize, revision: usize) -> String {
        let padding = "\n".repeat(revision % 5);
        let default = if revision % 3 == 2 { "" } else { " = 0" };
        let mistake = if revision % 2 == 1 { "missing()\n" } else { "" };
        match (self.is_python, file) {
            (true, 0) => format!("{padding}def step(r{revision}_: int{default}) -> int: return 0\n"),
            (true, _) => format!("from m0 import step\nstep()\n{padding}def r{revision}_(): return step()\n{mistake}"),
            (false, 0) => format!("{padding}export function step(r{revision}_: number{default}) {{ return 0; }}\n"),
            (false, _) => format!(
                "import {{ step }} from './m0';\nstep();\n{padding}export function r{revision}_() {{ step(); }}\n{mistake}"
            ),
        }
    }

    /// By renaming, so that the file is never between two revisions.
    fn save(&self, file: usize, revision: usize) -> Result<()> {
        let draft = self.root.with_file_name("draft");
        fs::write(&draft, self.text(file, revision))?;
        fs::rename(draft, self.root.join(self.name(file)))?;
        self.saved[file].store(revision, SeqCst);
        Ok(())
    }

    fn edit(&self, file: usize) -> Result<()> {
        let _alone = self.writer.lock();
        self.save(file, self.begun[file].fetch_add(1, SeqCst) + 1)
    }

    /// Whether the answer was complete. A wrong one is an error.
    fn ask(&self, client: &McpClient, random: &mut Rng) -> Result<bool> {
        let file = random.usize(1..FILES);
        let at_a_call = json!({"file_path": self.name(file), "line": 2, "character": 2});
        let (tool, arguments) = match random.u8(..6) {
            0 => ("diagnostics", json!({"severity": "error"})),
            1 => ("diagnostics", json!({"severity": "error", "file_path": self.name(file)})),
            2 => ("definition", at_a_call),
            3 => ("references", json!({"symbol": "step"})),
            4 => ("hover", at_a_call),
            _ => ("symbols", json!({"file_path": self.name(file)})),
        };
        let oldest = self.saved.each_ref().map(|revision| revision.load(SeqCst));
        let answer = client.call(tool, arguments.clone())?;
        let window: Window = std::array::from_fn(|file| oldest[file]..=self.begun[file].load(SeqCst));
        if answer.data["complete"] == false {
            return Ok(false);
        }
        let lines = |key: &str, file: usize| -> Lines {
            let items = answer.data[key].as_array().into_iter().flatten();
            items.filter(|item| item["path"] == self.name(file)).filter_map(|item| item["line"].as_u64()).collect()
        };
        let may_be = |file: usize, holds: &dyn Fn(usize) -> bool| window[file].clone().any(holds);
        let names = |file: usize| may_be(file, &|revision| answer.text.contains(&format!("r{revision}_")));
        let has_its_errors = |file: usize| {
            may_be(file, &|revision| may_be(0, &|hub| lines("diagnostics", file) == errors(file, revision, hub)))
        };
        let has_its_uses = |file: usize| may_be(file, &|revision| lines("places", file) == uses(file, revision));
        let is_right = match (tool, &arguments["file_path"]) {
            ("diagnostics", Value::Null) => (0..FILES).all(has_its_errors),
            ("diagnostics", _) => has_its_errors(file),
            ("definition", _) => answer.data["total"] == 1 && has_its_uses(0),
            ("references", _) => (0..FILES).all(has_its_uses),
            ("hover", _) => names(0),
            _ => names(file),
        };
        ensure!(is_right && !answer.is_error, "{tool} {arguments}, at revisions {window:?}:\n{}", answer.text);
        Ok(true)
    }
}

pub(crate) fn to_serve(server: Server, count: usize, seed: u64) -> Result<String> {
    run(server, count, seed, |rig| Ok(rig.serve(&[])))
}

pub(crate) fn to_the_service(server: Server, count: usize, seed: u64) -> Result<String> {
    run(server, count, seed, Rig::client)
}

fn run(server: Server, count: usize, seed: u64, command: fn(&Rig) -> Result<Command>) -> Result<String> {
    let (is_python, manifest, text) = match server.language() {
        Language::Python => (true, "pyproject.toml", ""),
        Language::TypeScript => (false, "tsconfig.json", r#"{"compilerOptions": {"types": [], "lib": ["es5"]}}"#),
        _ => bail!("this trial has projects in Python and TypeScript only"),
    };
    let rig = Rig::new(server)?;
    let (begun, saved, writer) = Default::default();
    let disk = Disk { root: rig.files(), is_python, begun, saved, writer };
    fs::create_dir(&disk.root)?;
    fs::write(disk.root.join(manifest), text)?;
    (0..FILES).try_for_each(|file| disk.save(file, 0))?;
    let client = McpClient::spawn(&mut command(&rig)?)?;

    let (each, incomplete) = (count.div_ceil(ROUNDS * THREADS), AtomicUsize::new(0));
    let work = |mut random: Rng| {
        (0..each).try_for_each(|_| {
            if random.u32(..CALLS_PER_EDIT) == 0 {
                disk.edit(random.usize(..FILES))?;
            }
            incomplete.fetch_add((!disk.ask(&client, &mut random)?).into(), SeqCst);
            anyhow::Ok(())
        })
    };
    let (mut random, mut usages) = (Rng::with_seed(seed), Vec::new());
    for _ in 0..ROUNDS {
        thread::scope(|scope| {
            let threads = [(); THREADS].map(|()| random.fork()).map(|random| scope.spawn(|| work(random)));
            threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| anyhow!("a thread panicked"))?)
        })?;
        ensure!(disk.ask(&client, &mut random)?, "an answer was incomplete while no file changed");
        usages.push(Usage::of(rig.service_id()?.unwrap_or(client.id()))?);
    }

    let (warm, last) = (usages[1], usages[ROUNDS - 1]);
    let edits: usize = disk.saved.iter().map(|revision| revision.load(SeqCst)).sum();
    let figures = format!(
        "{} calls beside {edits} edits: 0 wrong, {} incomplete. After a fifth of them: {warm}. At the end: {last}",
        each * ROUNDS * THREADS,
        incomplete.into_inner(),
    );
    // The threads of the last calls may not have ended yet.
    let is_flat = last.memory <= warm.memory * 5 / 4
        && last.threads <= warm.threads + THREADS
        && last.descriptors <= warm.descriptors;
    ensure!(is_flat, "the tool grew: {figures}");
    Ok(figures)
}
