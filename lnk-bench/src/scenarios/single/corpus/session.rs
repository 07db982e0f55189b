//! One warm session of Link Code on one project, with every answer judged by the project's own commands.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lnk_testkit::{McpClient, Place, one_line};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::changes::{self, Change, KINDS, Seeder};
use super::checkout::{Checkout, UNTOUCHED};
use super::oracle::{self, Truth};
use super::{CHANGED, COMMANDS, FIRST, INSIDE, Options, SINCE, UNDONE};
use crate::results::{Metric, Results};
use crate::subjects::LINK_CODE;

/// The only setting. A slow answer is then a time, and not a gap.
const CONFIGURATION: &str = "deadline = \"10m\"\n";
const TIMEOUT: Duration = Duration::from_secs(11 * 60);

/// How many draws a change may take, as a project may have nothing for some kinds.
const DRAWS: usize = 5;

/// Edits inside a function are timed only in a project whose commands take this long with empty caches.
const SLOW: Duration = Duration::from_secs(2);
const INSIDE_EDITS: usize = 3;

/// What was found on one project.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Record {
    /// Only its cells are used.
    pub(super) results: Results,
    /// Every answer that was not right, in full.
    pub(super) log: String,
}

pub(super) enum Verdict {
    Right(Duration),
    Wrong(String),
    Incomplete,
}

pub(super) struct Session<'a> {
    pub(super) checkout: &'a Checkout<'a>,
    pub(super) client: McpClient,
    pub(super) untouched: Truth,
    /// What the commands took on the untouched project, with empty caches.
    pub(super) cold_time: Duration,
    pub(super) name: &'a str,
    pub(super) record: &'a mut Record,
}

/// Starts Link Code with empty caches, which go in `scratch`.
pub(super) fn start(checkout: &Checkout, link_code: &Path, scratch: &Path) -> Result<McpClient> {
    fs::create_dir_all(scratch.join("config/lnk-code"))?;
    fs::write(scratch.join("config/lnk-code/config.toml"), CONFIGURATION)?;
    let mut command = checkout.shell.program(link_code);
    command.arg("mcp").env("XDG_CONFIG_HOME", scratch.join("config")).env("XDG_CACHE_HOME", scratch.join("cache"));
    let mut client = McpClient::spawn(&mut command)?;
    client.set_timeout(TIMEOUT);
    Ok(client)
}

/// An answer of `diagnostics` about the whole project.
struct Answer {
    places: BTreeSet<Place>,
    is_complete: bool,
    text: String,
    time: Duration,
}

impl Session<'_> {
    pub(super) fn ask_untouched(&mut self) -> Result<()> {
        self.record.results.cell(FIRST, self.name, COMMANDS).add_time(self.cold_time);
        self.expect_untouched(FIRST, "untouched")
    }

    pub(super) fn ask_after_edits_inside_functions(&mut self, seeder: &mut Seeder) -> Result<()> {
        if self.cold_time < SLOW {
            return Ok(());
        }
        self.record.results.cell(INSIDE, self.name, COMMANDS).add_time(self.cold_time);
        for change in (0..INSIDE_EDITS).filter_map(|_| changes::inside_function(seeder)) {
            self.checkout.shell.run(&change.script)?;
            let answer = self.ask(json!({}))?;
            self.count(INSIDE, &change.script, answer.verdict(&Truth::ask(self.checkout)?, None), &answer.text);
            self.checkout.restore()?;
            self.expect_untouched(UNDONE, &format!("undoing {}", change.script))?;
        }
        Ok(())
    }

    /// Makes the changes one at a time, taking the kinds in turn, and undoes each.
    pub(super) fn ask_after_changes(&mut self, seeder: &mut Seeder, options: &Options) -> Result<()> {
        let mut kinds = KINDS;
        seeder.rng.shuffle(&mut kinds);
        let mut made = 0;
        for (kind, make) in kinds.into_iter().cycle().take(options.changes.saturating_mul(DRAWS)) {
            let Some(change) = make(seeder) else { continue };
            self.checkout.shell.run(&change.script)?;
            if self.checkout.is_changed()? {
                self.ask_after(kind, &change, options.since)?;
                made += 1;
            }
            if made == options.changes {
                return Ok(());
            }
        }
        bail!("only {made} changes could be made")
    }

    fn ask_after(&mut self, kind: &str, change: &Change, asks_since: bool) -> Result<()> {
        let step = format!("{kind}: {}", change.script);
        let planted = change.planted.as_deref();
        // Link Code goes first, so that it gains nothing from the time that the commands take.
        let answer = self.ask(json!({}))?;
        let since = asks_since.then(|| self.ask(json!({"since": UNTOUCHED}))).transpose()?;
        let (truth, time) = Truth::ask_warm(self.checkout)?;

        let verdict = answer.verdict(&truth, planted);
        // Only right answers are timed, so the commands are timed on the same changes.
        if matches!(verdict, Verdict::Right(_)) {
            self.record.results.cell(CHANGED, self.name, COMMANDS).add_time(time);
        }
        self.count(CHANGED, &step, verdict, &answer.text);
        if let Some(answer) = since {
            self.count(SINCE, &step, answer.verdict(&truth.since(&self.untouched), planted), &answer.text);
        }
        self.checkout.restore()?;
        self.expect_untouched(UNDONE, &format!("undoing {step}"))?;
        oracle::warm_up(self.checkout).map(drop)
    }

    fn expect_untouched(&mut self, metric: Metric, step: &str) -> Result<()> {
        let answer = self.ask(json!({}))?;
        self.count(metric, step, answer.verdict(&self.untouched, None), &answer.text);
        Ok(())
    }

    fn ask(&self, mut arguments: Value) -> Result<Answer> {
        arguments["severity"] = "error".into();
        let start = Instant::now();
        let found = self.client.all_pages("diagnostics", arguments, "diagnostics")?;
        let time = start.elapsed();
        let real =
            |place: Place| Place::new(self.checkout.shell.relative(&place.path).unwrap_or(place.path), place.line);
        Ok(Answer {
            places: found.places.into_iter().map(real).collect(),
            is_complete: found.complete,
            text: found.text,
            time,
        })
    }

    /// `step` says what was done before the question, and `text` is the answer.
    pub(super) fn count(&mut self, metric: Metric, step: &str, verdict: Verdict, text: &str) {
        let cell = self.record.results.cell(metric, self.name, LINK_CODE);
        let heading = match verdict {
            Verdict::Right(time) => return cell.add_time(time),
            Verdict::Wrong(mismatch) => {
                cell.add_wrong(format!("{step}: {mismatch}"));
                format!("wrong: {mismatch}")
            }
            Verdict::Incomplete => {
                cell.add_incomplete(format!("{step}: {}", one_line(text, 300)));
                "incomplete".into()
            }
        };
        let quoted: String = text.lines().map(|line| format!("    {}\n", one_line(line, 1000))).collect();
        self.record.log +=
            &format!("{}\n  {}\n  {}\n{quoted}\n", one_line(&heading, 2000), metric.name, one_line(step, 2000));
    }
}

impl Answer {
    fn verdict(&self, truth: &Truth, planted: Option<&str>) -> Verdict {
        if !self.is_complete {
            return Verdict::Incomplete;
        }
        truth.mismatch(&self.places, planted).map_or(Verdict::Right(self.time), Verdict::Wrong)
    }
}
