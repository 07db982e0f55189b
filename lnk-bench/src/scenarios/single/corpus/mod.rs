//! The group `corpus`: whether Link Code agrees with real projects' own commands, untouched and after seeded changes.
//!
//! Installed projects, their downloads and each finished project's record stay in the home's `corpus` folder.

mod catalog;
mod changes;
mod checkout;
mod oracle;
mod refactor;
mod session;
mod shell;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use self::catalog::Catalog;
pub(crate) use self::catalog::{Project, choose};
use self::changes::Seeder;
use self::checkout::Checkout;
use self::oracle::Truth;
use self::session::{Record, Session};
use self::shell::Shell;
use super::Bench;
use crate::results::Metric;
use crate::subjects::LINK_CODE;
use crate::system::{home, interrupt};

pub(crate) const GROUP: &str = "corpus";

/// The subject that is the project's own commands, one after another.
pub(crate) const COMMANDS: &str = "its own commands";

pub(crate) const FIRST: Metric = Metric::new(GROUP, "first answer, untouched", "ms");
pub(crate) const CHANGED: Metric = Metric::new(GROUP, "answer after a change", "ms");
pub(crate) const INSIDE: Metric = Metric::new(GROUP, "answer after an edit inside a function", "ms");
const UNDONE: Metric = Metric::new(GROUP, "answer after a change is undone", "ms");
const SINCE: Metric = Metric::new(GROUP, "new errors since the untouched revision", "ms");
const USES: Metric = Metric::new(GROUP, "references, against the errors once it is gone", "ms");
const RENAME: Metric = Metric::new(GROUP, "verified rename", "ms");
const MOVE: Metric = Metric::new(GROUP, "verified move", "ms");
const OWN_ERRORS: Metric = Metric::new(GROUP, "errors of the untouched project", "errors");

pub(crate) struct Options {
    pub(crate) projects: Vec<Project>,
    /// How many changes are made to each.
    pub(crate) changes: usize,
    pub(crate) since: bool,
    pub(crate) refactor: bool,
    /// Whether a project that an earlier run finished is taken from its record.
    pub(crate) resume: bool,
}

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let catalog = Catalog::load()?;
    let folder = home::corpus(bench.environment.home()?);
    let link_code = bench.environment.link_code()?;
    bench.run.results.versions.insert(LINK_CODE.into(), bench.environment.version_of(link_code)?);
    let build = hash(fs::read(link_code).with_context(|| format!("cannot read {}", link_code.display()))?);

    let Options { projects, changes, since, refactor, resume } = &bench.options.corpus;
    for (number, project) in (1..).zip(projects) {
        bench.run.announce(&format!("{GROUP}: {} ({number} of {})", project.name, projects.len()))?;
        // A record is only for the build and the questions that made it.
        let key = hash((build, &project.install, &project.checks, bench.options.seed, changes, since, refactor));
        let file = folder.join("records").join(&project.name).join(format!("{key:016x}.json"));
        let record = match read_record(&file).filter(|_| *resume) {
            Some(record) => record,
            None => {
                let record = measure_project(bench, &catalog, project, &folder)?;
                if record.results.cells.iter().all(|cell| cell.problem.is_none()) {
                    write(file, &serde_json::to_string(&record)?)?;
                }
                record
            }
        };
        if !record.log.is_empty() {
            write(bench.run.folder.join(GROUP).join(format!("{}.txt", project.name)), &record.log)?;
        }
        bench.run.results.cells.extend(record.results.cells);
    }
    Ok(())
}

/// What goes wrong with one project goes in its record. Only an interruption is an error.
fn measure_project(bench: &Bench, catalog: &Catalog, project: &Project, folder: &Path) -> Result<Record> {
    let mut record = Record::default();
    let shell = Shell::new(&bench.environment, folder.join("home"), folder.join("projects").join(&project.name))?;
    bench.run.tick("installing")?;
    match prepare(catalog, project, shell) {
        Ok((checkout, untouched, cold_time)) => {
            record.results.cell(OWN_ERRORS, &project.name, COMMANDS).add(untouched.count() as f64);
            let scratch = bench.environment.new_folder()?;
            let asked = session::start(&checkout, bench.environment.link_code()?, &scratch).and_then(|client| {
                let (name, record) = (&project.name, &mut record);
                let session = Session { checkout: &checkout, client, untouched, cold_time, name, record };
                ask(bench, session, Seeder::new(catalog, &checkout, hash((bench.options.seed, &project.name))))
            });
            if let Err(why) = asked {
                record.results.cell(CHANGED, &project.name, LINK_CODE).fail(&why);
            }
            // This stops the service, which writes in the caches. Forty projects' caches would fill a small disk.
            drop(checkout);
            let _ = home::remove(&scratch);
        }
        Err(why) => record.results.cell(FIRST, &project.name, LINK_CODE).skip(&why),
    }
    interrupt::check()?;
    Ok(record)
}

fn prepare<'a>(catalog: &'a Catalog, project: &Project, shell: Shell<'a>) -> Result<(Checkout<'a>, Truth, Duration)> {
    let checkout = Checkout::open(catalog, project, shell).context("it could not be installed")?;
    let (untouched, cold_time) = Truth::ask_cold(&checkout)?;
    if let Some(output) = &untouched.unplaced {
        bail!("its own command fails, and names no error: {output}");
    }
    Ok((checkout, untouched, cold_time))
}

fn ask(bench: &Bench, mut session: Session, mut seeder: Seeder) -> Result<()> {
    let options = &bench.options.corpus;
    bench.run.tick("untouched")?;
    session.ask_untouched()?;
    bench.run.tick("seeded changes")?;
    session.ask_after_changes(&mut seeder, options)?;
    if options.refactor {
        bench.run.tick("renames and a move")?;
        refactor::measure(&mut session, &mut seeder)?;
    }
    bench.run.tick("edits inside functions")?;
    session.ask_after_edits_inside_functions(&mut seeder)
}

/// One that is missing or damaged is measured again.
fn read_record(file: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn write(file: PathBuf, text: &str) -> Result<()> {
    let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text));
    written.with_context(|| format!("cannot write {}", file.display()))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
