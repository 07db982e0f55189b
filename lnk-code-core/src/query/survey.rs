//! Has each project's server check its files, side by side, and turns whatever was not checked into gaps.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::inquiry::Inquiry;
use crate::answer::Gap;
use crate::call::{Call, Outcome, Stop};
use crate::dialect::{Checked, Report};
use crate::files::Project;
use crate::limits;
use crate::pool::{Profile, Request};
use crate::position::Breaks;
use crate::sync::lock;
use crate::text::counted;
use crate::workspace::Workspace;

/// What is known of one file.
pub(super) struct Finding {
    pub(super) path: PathBuf,
    pub(super) checked: Checked,
    pub(super) breaks: Breaks,
}

/// How one project's check went.
pub(super) struct Round {
    pub(super) project: Project,
    files: Vec<PathBuf>,
    pub(super) report: Report,
    pub(super) server: Option<Profile>,
    pub(super) outcome: Outcome<()>,
}

impl Inquiry<'_> {
    /// A failure of the one server is the call's own.
    pub(super) fn check_file(&self, project: &Project, file: &Path) -> Outcome<Vec<Finding>> {
        let has_ignored = lock(&self.workspace.tree).entry(file).is_none_or(|entry| entry.ignored);
        let request = Request { files: vec![file.to_owned()], is_one_file: true, has_ignored };
        let round = check_project(self.workspace, self.call, project.clone(), request);
        if let Err(stop @ (Stop::Failed(_) | Stop::Refused(_))) = round.outcome {
            return Err(stop);
        }
        self.findings(round)
    }

    pub(super) fn check_folder(&self, folder: &Path) -> Outcome<Vec<Finding>> {
        let requests = self.requests(folder);
        let is_alone = requests.len() == 1;
        let mut findings = Vec::new();
        for round in check_projects(self.workspace, self.call, requests) {
            match round.outcome {
                Err(Stop::Failed(error)) if is_alone && error.kind() != crate::ErrorKind::NoServer => {
                    return Err(error.into());
                }
                _ => findings.extend(self.findings(round)?),
            }
        }
        Ok(findings)
    }

    /// For each project, its files under `folder`, the most recently changed first.
    pub(super) fn requests(&self, folder: &Path) -> Vec<(Project, Request)> {
        let survey = self.workspace.survey(folder);
        let mut excluded = Vec::new();
        let mut kept = |files: &[PathBuf]| {
            let (out, kept): (Vec<_>, Vec<_>) =
                files.iter().cloned().partition(|file| self.options.excludes(self.folder.relative(file)));
            excluded.extend(out);
            kept
        };
        let tree = lock(&self.workspace.tree);
        let has_ignored = tree.entry(folder).is_some_and(|entry| entry.ignored);
        let mut requests = Vec::new();
        for (project, files) in &survey.projects {
            let mut files = kept(files);
            files.sort_by_cached_key(|file| {
                std::cmp::Reverse(tree.entry(file).map(|entry| (entry.changed, entry.times().0)))
            });
            if !files.is_empty() {
                requests.push((project.clone(), Request { files, is_one_file: false, has_ignored }));
            }
        }
        requests
            .sort_by_key(|(_, request)| std::cmp::Reverse(tree.entry(&request.files[0]).map(|entry| entry.changed)));

        for (language, files) in survey
            .unserved
            .iter()
            .map(|(language, files)| (language, kept(files)))
            .filter(|(_, files)| !files.is_empty())
        {
            let these_were = self.these_were(&files);
            self.gap(Gap::new(format!(
                "{these_were} not checked: no language server for {language}: configure one, or exclude them"
            )));
        }
        for unreadable in tree.unreadable().filter(|unreadable| unreadable.starts_with(folder)) {
            let is_wanted = !self.options.excludes(&self.folder.relative(unreadable).join("_"))
                && tree.entry(unreadable).is_some_and(|entry| !entry.ignored);
            if is_wanted {
                self.gap(Gap::new(format!(
                    "the folder {} cannot be listed: allow that, or exclude it",
                    self.folder.name(unreadable)
                )));
            }
        }
        if !excluded.is_empty() {
            self.note(format!("{} left out, as excluded.", self.these_were(&excluded)));
        } else if requests.is_empty() && survey.unserved.is_empty() {
            let why = if tree.has_folder(folder) {
                "holds no source file of a known language"
            } else {
                "is a folder of builds or dependencies"
            };
            self.gap(Gap::new(format!("nothing was checked: {} {why}", self.folder.name(folder))));
        }
        requests
    }

    pub(super) fn findings(&self, round: Round) -> Outcome<Vec<Finding>> {
        let Round { files, report, server, outcome, .. } = round;
        let accounted: HashSet<&PathBuf> = report.skipped.values().flatten().chain(&report.left_out).collect();
        let is_done = |file: &PathBuf| {
            accounted.contains(file)
                || report.files.get(file).is_some_and(|checked| checked.down_to.is_some() || outcome.is_ok())
        };
        let left: Vec<_> = files.iter().filter(|file| !is_done(file)).collect();
        match outcome {
            Err(Stop::Overtaken) => return Err(Stop::Overtaken),
            Err(stop) => {
                let gap = stop.into_partial_gap()?;
                let lead =
                    if left.is_empty() { String::new() } else { format!("{} not checked: ", self.these_were(&left)) };
                self.gap(Gap::new(format!("{lead}{}", gap.message())).quoting(gap.detail().unwrap_or_default()));
            }
            Ok(()) if !left.is_empty() && report.gaps.is_empty() => {
                self.gap(Gap::new(format!("{} not checked: the server said nothing of them", self.these_were(&left))));
            }
            Ok(()) => {}
        }
        report.gaps.into_iter().for_each(|gap| self.gap(gap));
        report.notes.iter().for_each(|&note| self.note(note.to_owned()));
        for (why, files) in &report.skipped {
            self.gap(Gap::new(format!("{} not checked: {why}", self.these_were(files))));
        }
        let Some(server) = server else { return Ok(Vec::new()) };
        if !report.left_out.is_empty() {
            let these_were = self.these_were(&report.left_out);
            self.note(format!("{these_were} left out, as the project's build or configuration tells {}.", server.name));
        }
        self.is_assumed.set(self.is_assumed.get() || report.is_assumed || server.known.is_quiet_rule());
        let finding = |(path, mut checked): (PathBuf, Checked)| {
            if checked.problems.dropped > 0 {
                checked.down_to = None;
                let (name, dropped) = (self.folder.name(&path), counted(checked.problems.dropped, "more problem"));
                self.gap(Gap::new(format!(
                    "{name} has {dropped} than the {} that are kept for a file",
                    limits::DIAGNOSTICS_PER_FILE
                )));
            }
            Finding { path, checked, breaks: server.known.breaks }
        };
        Ok(report.files.into_iter().filter(|(path, _)| path.starts_with(self.folder.root())).map(finding).collect())
    }
}

fn check_project(workspace: &Workspace, call: &Call, project: Project, request: Request) -> Round {
    let files = request.files.clone();
    let lease = call.go_on(|| "other projects were being checked".to_owned());
    let (report, server, outcome) =
        match lease.and_then(|()| workspace.pool.lease(&workspace.folder, &workspace.tree, &project, call)) {
            Ok(lease) => lease.slot.check(request, call),
            Err(stop) => (Report::default(), None, Err(stop)),
        };
    Round { project, files, report, server, outcome }
}

/// Each language has lanes of its own, so that a slow one never holds up another.
pub(super) fn check_projects(workspace: &Workspace, call: &Call, mut requests: Vec<(Project, Request)>) -> Vec<Round> {
    if requests.len() == 1 {
        return requests.drain(..).map(|(project, request)| check_project(workspace, call, project, request)).collect();
    }
    let mut queues = BTreeMap::<usize, Mutex<VecDeque<_>>>::new();
    for (project, request) in requests {
        lock(queues.entry(project.language).or_default()).push_back((project, request));
    }
    let lanes = (limits::SERVERS_PER_CALL.min(workspace.pool.max_servers()) / queues.len().max(1)).max(1);
    let rounds = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for queue in queues.values().flat_map(|queue| std::iter::repeat_n(queue, lanes)) {
            let rounds = &rounds;
            scope.spawn(move || {
                while let Some((project, request)) = { lock(queue).pop_front() } {
                    let round = check_project(workspace, call, project, request);
                    lock(rounds).push(round);
                }
            });
        }
    });
    let mut rounds = std::mem::take(&mut *lock(&rounds));
    rounds.sort_by(|a, b| a.project.cmp(&b.project));
    rounds
}
