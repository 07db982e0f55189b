//! Checks each file under the configurations that the project's own commands would check it under.
//!
//! Those are the ones that `.lnk-code.toml` or the package's scripts name; else the one that the server finds; else
//! any other nearby that includes the file. The server checks what it can load, and the compiler's command the rest.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::findings::Findings;
use super::layout::{Place, is_default};
use super::projects::{Projects, Server};
use super::{compiler, components, deno, environment, served, tsconfig};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::extension;
use crate::extension::{Check, Omission};
use crate::lsp::{Connection, Problem};

/// Files by their configuration, in the order of their first file.
#[derive(Default)]
pub(super) struct Groups(pub(super) Vec<(PathBuf, Vec<PathBuf>)>);

impl Groups {
    pub(super) fn add(&mut self, config: &Path, file: &Path) {
        match self.0.iter_mut().find(|(known, _)| known == config) {
            Some((_, files)) if files.last().is_some_and(|last| last == file) => {}
            Some((_, files)) => files.push(file.to_owned()),
            None => self.0.push((config.to_owned(), vec![file.to_owned()])),
        }
    }
}

pub(super) struct Run<'a> {
    pub(super) tool: &'a dyn Server,
    pub(super) projects: &'a Projects,
    pub(super) server: Connection<'a>,
    pub(super) check: &'a Check<'a>,
    pub(super) findings: Findings<'a>,
}

/// Who checks the files of one folder.
struct Plan {
    /// The configurations for the command.
    compiled: Vec<PathBuf>,
    has_server: bool,
    /// Whether the server's configuration counts even for a file that one of the others has.
    is_server_named: bool,
}

pub(super) fn check(tool: &dyn Server, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
    if deno::config_in(server.files, &server.client.root).is_some() {
        check.fail(deno::missing());
        return Ok(());
    }
    let projects = tool.projects();
    let mut run = Run { tool, projects, server, check, findings: Findings::new(check, server.files, projects) };
    let files = run.leave_out_side_packages();

    let mut plans = HashMap::new();
    let mut compiled = Groups::default();
    for file in &files {
        let plan = plans.entry(tsconfig::folder(file)).or_insert_with(|| run.plan(file));
        for config in &plan.compiled {
            compiled.add(config, file);
        }
    }
    projects.compile_ahead(server, compiled.0.iter().map(|(config, _)| config.as_path()).collect());
    for (config, members) in &compiled.0 {
        run.compile(config, members)?;
    }

    let (mut for_server, mut without_config) = (Vec::new(), Vec::new());
    for file in &files {
        let (plan, is_done) = (&plans[tsconfig::folder(file)], run.findings.has(file));
        if plan.has_server && !components::is_component(file) && (plan.is_server_named || !is_done) {
            for_server.push(file.clone());
        } else if !is_done {
            without_config.push(file.clone());
        }
    }
    without_config.extend(served::check(&mut run, for_server)?);
    without_config.retain(|file| !run.account_for_component(file));
    if projects.chosen.is_empty() {
        run.try_other_configs(&without_config)?;
    }
    without_config.retain(|file| !run.findings.has(file));
    run.check_strays(without_config)?;
    run.findings.finish();
    Ok(())
}

impl Run<'_> {
    fn place(&self, file: &Path) -> Arc<Place> {
        self.projects.layout.around(self.server.files, file)
    }

    /// Whether the caller has shown an interest in this very file.
    fn is_wanted(&self, file: &PathBuf) -> bool {
        self.check.is_named() || self.check.edits().files().contains(file)
    }

    /// Gives the other files.
    fn leave_out_side_packages(&self) -> Vec<PathBuf> {
        let is_beside = |file: &PathBuf| {
            let place = self.place(file);
            self.projects.chosen.is_empty()
                && place.is_beside_the_build(&self.server.client.root)
                && !place.named_for(file).any(|config| place.is_in_own_build(self.server.files, config, file))
        };
        if self.check.files().iter().all(is_beside) {
            return self.check.files().to_vec();
        }
        let (side, main): (Vec<_>, _) =
            self.check.files().iter().cloned().partition(|file| is_beside(file) && !self.is_wanted(file));
        for file in side {
            let cause =
                Gap::new(GapKind::Configuration, "none of the project's commands checks it: ask about it by name");
            self.check.left_out(&file, Omission::Stray, cause);
        }
        main
    }

    fn plan(&self, file: &Path) -> Plan {
        let (files, chosen, place) = (self.server.files, &self.projects.chosen, self.place(file));
        let has_server = self.projects.own_compiler(files, &place).is_none();
        let by_default = place.nearest().map(|nearest| tsconfig::with_references(files, nearest)).unwrap_or_default();
        let is_near = |config: &&PathBuf| file.starts_with(tsconfig::folder(config));
        let named: Vec<&PathBuf> = if chosen.is_empty() {
            place.named_for(file).collect()
        } else if chosen.iter().any(|config| is_near(&config)) {
            chosen.iter().filter(is_near).collect()
        } else {
            chosen.iter().collect()
        };
        let mut compiled: Vec<PathBuf> = named.iter().map(|config| (*config).clone()).collect();
        if chosen.is_empty() {
            // A package with a configuration of its own is not checked again under each one above it.
            let nearest = place.nearest().map(|nearest| tsconfig::folder(nearest));
            compiled.retain(|config| {
                !is_default(config)
                    || nearest.is_none_or(|it| config.starts_with(it))
                    || place.is_in_own_build(files, config, file)
            });
            // The command needs the output of the projects that one refers to, where the server takes their sources.
            compiled.retain(|config| !has_server || !tsconfig::has_references(files, config));
        }
        let is_server_named = named.iter().any(|config| by_default.contains(config));
        if has_server {
            compiled.retain(|config| !by_default.contains(config));
        } else if chosen.is_empty() {
            compiled.extend(by_default.iter().filter(|config| is_near(config) || !is_default(config)).cloned());
        }
        compiled.retain(|config| !tsconfig::is_solution(files, config));
        Plan { compiled, has_server: has_server && (chosen.is_empty() || is_server_named), is_server_named }
    }

    /// Checks those of the candidates that a configuration takes in, by the command.
    fn compile(&mut self, config: &Path, candidates: &[PathBuf]) -> Outcome<()> {
        self.check.yield_if_superseded()?;
        let program = match self.projects.program(self.server, config)? {
            Ok(program) => program,
            Err(cause) => {
                self.findings.block(candidates, &cause);
                return Ok(());
            }
        };
        let sources: HashSet<&PathBuf> = program.files.iter().collect();
        let mut by_file = HashMap::<&PathBuf, Vec<Problem>>::new();
        let mut of_configuration = Vec::new();
        for (file, problem) in &program.problems {
            if sources.contains(file) {
                by_file.entry(file).or_default().push(problem.clone());
            } else {
                of_configuration.push((file.clone(), problem.clone()));
            }
        }
        let takes_in = |file: &&PathBuf| sources.is_empty() || sources.contains(file);
        let mut members: Vec<PathBuf> = candidates.iter().filter(takes_in).cloned().collect();
        if !members.is_empty() && !self.check.is_named() {
            let unlisted = by_file.keys().filter(|file| served::is_unlisted(self.server, file));
            members.extend(unlisted.map(|file| (*file).clone()));
        }
        for file in &members {
            match by_file.remove(file) {
                None if program.has_stopped => {
                    let reason = "the compiler checks no types while a file has a syntax error: fix that first";
                    self.findings.block(std::slice::from_ref(file), &Gap::new(GapKind::Blocked, reason));
                }
                problems => self.findings.add(file, problems.unwrap_or_default()),
            }
        }
        if program.problems.iter().any(|(_, problem)| problem.code == 6305) {
            let reason = format!("the projects that {} refers to are not built", self.server.files.name(config));
            self.findings.block(&members, &Gap::new(GapKind::Install, reason).run("npm run build"));
        } else if !members.is_empty() {
            self.findings.settle(config, &members, &of_configuration);
        }
        Ok(())
    }

    /// Says whether the file is a component, which no server can check.
    fn account_for_component(&mut self, file: &Path) -> bool {
        if !components::is_component(file) {
            return false;
        }
        let place = self.place(file);
        if extension(file) == "vue" && compiler::uses_vue_tsc(&place) {
            self.check.left_out(file, Omission::Stray, outside_every_config());
            return true;
        }
        match components::without_compiler(self.server.files, &place, file) {
            (Some(omission), cause) => self.check.left_out(file, omission, cause),
            (None, cause) => self.check.not_checked(file, cause),
        }
        true
    }

    /// Gives each file to the nearest configuration that includes it, among those that a server does not find.
    fn try_other_configs(&mut self, files: &[PathBuf]) -> Outcome<()> {
        let mut groups = Groups::default();
        for file in files.iter().filter(|file| !self.findings.has(file)) {
            let place = self.place(file);
            let found = place.nearest().filter(|nearest| nearest.starts_with(&self.server.client.root));
            for config in place.configs.iter().filter(|config| Some(*config) != found) {
                if !tsconfig::chooses_files(self.server.files, config) && !is_default(config) {
                    continue;
                }
                let Ok(compiler) = self.projects.compiler_of(self.server.files, config) else { continue };
                let read = self.projects.read_config(self.server, &compiler, config)?;
                // One that cannot be asked may include it, and the gap that follows says why.
                if read.ok().is_none_or(|included| included.files.contains(file)) {
                    groups.add(config, file);
                    break;
                }
            }
        }
        groups.0.iter().try_for_each(|(config, members)| self.compile(config, members))
    }

    /// Where no configuration takes a file in, the server's defaults stand in, unless that would be a guess.
    fn check_strays(&mut self, mut files: Vec<PathBuf>) -> Outcome<()> {
        let outside = outside_every_config();
        let has_configs = !self.projects.chosen.is_empty() || self.check.files().iter().any(|it| self.findings.has(it));
        let is_stray =
            |file: &PathBuf| self.place(file).nearest().is_some() || (has_configs && extension(file).contains("ts"));
        let strays: HashSet<PathBuf> = files.iter().filter(|file| is_stray(file)).cloned().collect();
        files.retain(|file| {
            if !self.projects.chosen.is_empty() {
                let reason = "none of the `tsconfigs` in .lnk-code.toml includes it";
                self.check.left_out(file, Omission::Configured, Gap::new(GapKind::Configuration, reason));
            } else if strays.contains(file) && !self.is_wanted(file) {
                self.check.left_out(file, Omission::Stray, outside.clone());
            } else {
                return true;
            }
            false
        });
        for (file, problems) in served::check_with_defaults(self, &files)? {
            let place = self.place(&file);
            let all: Vec<&Problem> = problems.iter().collect();
            let is_in_doubt = problems.iter().any(environment::is_unresolved);
            let fault = is_in_doubt.then(|| environment::fault(self.server.files, &self.projects.runner, &place, &all));
            match fault.flatten() {
                Some(cause) => self.findings.block(&[file], &cause),
                None if is_in_doubt && strays.contains(&file) => self.findings.block(&[file], &outside),
                None => self.findings.add(&file, problems),
            }
        }
        Ok(())
    }
}

pub(super) fn outside_every_config() -> Gap {
    Gap::new(GapKind::Configuration, "no tsconfig includes it: add it to one").or_exclude()
}
