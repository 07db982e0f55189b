//! Random edits, creates and deletes in a small project for each checker, judged by that checker's own command.
//!
//! Each file has a few versions, so the command runs once for each state, and the edits try the ways between them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use lnk_testkit::{McpClient, Place, one_line};
use regex_lite::RegexBuilder;
use serde::Deserialize;
use tempfile::TempDir;

use crate::rig::BINARY;

pub(crate) const EDITS: usize = 500;

/// The keys are explained in `checkers.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    #[serde(default)]
    install: String,
    run: String,
    error: Option<String>,
    #[serde(default)]
    fixed: BTreeMap<String, String>,
    edited: BTreeMap<String, Vec<String>>,
}

pub(crate) fn cases() -> Result<BTreeMap<String, Case>> {
    Ok(toml::from_str(include_str!("checkers.toml"))?)
}

pub(crate) fn run(case: &Case, edits: usize, seed: u64) -> Result<String> {
    let project = Project::create(case)?;
    let client = project.start_link_code()?;
    let mut rng = Rng::with_seed(seed);
    let mut state: BTreeMap<&String, usize> = case.edited.keys().map(|file| (file, 0)).collect();
    let mut truths = HashMap::new();
    let (mut broken, mut incomplete) = (0, 0);
    for step in 1..=edits {
        let (file, versions) = rng.choice(&case.edited).context("the case has no file to edit")?;
        let version = (state[file] + rng.usize(1..versions.len())) % versions.len();
        state.insert(file, version);
        project.save(file, &versions[version], rng.bool())?;

        let found = client.errors(None)?;
        if !truths.contains_key(&state) {
            truths.insert(state.clone(), project.own_errors()?);
        }
        let truth = &truths[&state];
        broken += usize::from(!truth.is_empty());
        incomplete += usize::from(!found.complete);
        ensure!(
            !found.complete || found.places == *truth,
            "edit {step}, of {file}, left the versions {state:?}. The command finds {truth:?}, but the answer is: {}",
            found.text
        );
    }
    ensure!(broken > 0 && incomplete < edits, "nothing was compared: {broken} broken states, {incomplete} incomplete");
    Ok(format!("0 wrong and {incomplete} incomplete in {edits} edits, of which {broken} left errors"))
}

struct Project<'a> {
    case: &'a Case,
    root: PathBuf,
    outer: TempDir,
}

impl<'a> Project<'a> {
    fn create(case: &'a Case) -> Result<Project<'a>> {
        let outer = tempfile::tempdir()?;
        let project = Project { case, root: outer.path().canonicalize()?.join("shop"), outer };
        let first_versions = case.edited.iter().filter_map(|(file, versions)| Some((file, versions.first()?)));
        for (file, text) in case.fixed.iter().chain(first_versions).filter(|(_, text)| !text.is_empty()) {
            project.save(file, text, false)?;
        }
        let output = project.shell(&case.install)?;
        ensure!(output.status.success(), "run scripts/install-tools: {}", String::from_utf8_lossy(&output.stderr));
        Ok(project)
    }

    fn start_link_code(&self) -> Result<McpClient> {
        let configuration = self.outer.path().join("config.toml");
        fs::write(&configuration, "deadline = '240s'")?;
        let mut command = Command::new(BINARY);
        command.args(["mcp", "--no-service", "--config"]).arg(configuration).current_dir(&self.root);
        McpClient::spawn(command.env("XDG_CACHE_HOME", self.outer.path().join("cache")))
    }

    /// An empty text deletes the file.
    fn save(&self, file: &str, text: &str, keeps_mtime: bool) -> Result<()> {
        let path = self.root.join(file);
        if text.is_empty() {
            return Ok(fs::remove_file(path)?);
        }
        let mtime = path.metadata().and_then(|metadata| metadata.modified());
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        fs::write(&path, text)?;
        if keeps_mtime && let Ok(mtime) = mtime {
            File::open(&path)?.set_modified(mtime)?;
        }
        Ok(())
    }

    fn own_errors(&self) -> Result<BTreeSet<Place>> {
        let output = self.shell(&self.case.run)?;
        let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.code() != Some(127), "run scripts/install-tools: {}", one_line(&text, 300));
        let pattern = self.case.error.as_deref().unwrap_or(r"^(?P<path>\S+?):(?P<line>\d+):");
        let mut places = BTreeSet::new();
        for error in RegexBuilder::new(pattern).multi_line(true).build()?.captures_iter(&text) {
            let path = Path::new(&error["path"]);
            let path = path.strip_prefix(&self.root).unwrap_or(path);
            places.insert(Place::new(path.to_string_lossy(), error["line"].parse()?));
        }
        Ok(places)
    }

    fn shell(&self, script: &str) -> Result<Output> {
        let scratch = tempfile::tempdir()?;
        Ok(Command::new("bash").args(["-c", script]).env("SCRATCH", scratch.path()).current_dir(&self.root).output()?)
    }
}
