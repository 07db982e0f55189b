//! Asks Maven how it compiles a project, by running it offline on a copy.

mod copy;
pub(super) mod launch;
mod log;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use self::copy::Copy;
use self::log::Execution;
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind};
use crate::extension::Job;
use crate::extension::toolchain::{Invocation, Output, Runner};
use crate::vfs::Snapshot;

pub(super) const POM: &str = "pom.xml";

#[rustfmt::skip]
const ARGUMENTS: &[&str] = &[
    "--offline", "--batch-mode", "-X", "--threads=1", "--fail-at-end", "test-compile",
    // An error in one module is not to hide how the others are compiled.
    "-Dmaven.compiler.failOnError=false",
    // Without the user's settings, a download from a mirror would count as one from an unknown place.
    "-Daether.enhancedLocalRepository.trackingFilename=none",
    // These would run at a start and not after an edit, so that an answer would depend on which it was.
    "-Dcheckstyle.skip", "-Denforcer.skip", "-Drat.skip", "-Dlicense.skip", "-Dpmd.skip", "-Dspotless.check.skip",
    "-Dspotless.apply.skip", "-Dformatter.skip", "-Dspring-javaformat.skip",
];

pub(super) struct Build {
    pub(super) copy: Copy,
    /// In the order in which they run.
    pub(super) steps: Vec<Step>,
    /// Why Maven did not get to the end. There may be more steps then.
    pub(super) failure: Option<Gap>,
}

/// One run of javac, as for a module's main code or its tests.
pub(super) struct Step {
    pub(super) javac: PathBuf,
    /// They name the project's own sources, and the copy's output.
    pub(super) options: Vec<String>,
    /// The project's folders of sources.
    pub(super) roots: Vec<PathBuf>,
    /// The files in those that the build leaves out.
    pub(super) excluded: HashSet<PathBuf>,
    /// The copy's folders of sources that the project does not have.
    pub(super) generated_roots: Vec<PathBuf>,
    /// The sources that plugins made before it.
    pub(super) generated: Vec<PathBuf>,
    pub(super) output: PathBuf,
    /// The classes in the output that another compiler made.
    pub(super) other_classes: HashSet<PathBuf>,
    /// Whether it passed in Maven's own run, with nothing to say.
    pub(super) was_clean: bool,
}

impl Build {
    pub(super) fn load(runner: &Runner, maven: &Path, root: &Path, job: Job<'_>) -> Outcome<Build> {
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Sandbox, format!("cannot copy the project to the cache, for Maven: {why}"))
        };
        let cache = runner.cache().ok_or_else(|| failed(&"there is none"))?;
        let copy = Copy::new(job.files, root, &cache.scratch()).map_err(|error| failed(&error))?;
        let output =
            runner.run(&Invocation::new(maven).arguments(ARGUMENTS).in_folder(&copy.of(root)), job.deadline)?;
        let failure = (!output.exited_with(&[0])).then(|| failure(job.files, root, &copy, &output));
        let steps = log::executions(&output.stdout).into_iter().filter_map(|it| Step::new(job.files, &copy, it));
        Ok(Build { steps: steps.collect(), copy, failure })
    }

    /// The steps before this one whose classes it uses.
    pub(super) fn needs(&self, step: usize) -> Vec<usize> {
        let paths: HashSet<&Path> = self.steps[step].paths().collect();
        (0..step).filter(|&earlier| paths.contains(&*self.steps[earlier].output)).collect()
    }
}

fn failure(files: &Snapshot, root: &Path, copy: &Copy, output: &Output) -> Gap {
    let errors = log::errors(&output.stdout).replace(&*copy.of(root).to_string_lossy(), &root.to_string_lossy());
    if errors.is_empty() {
        return output.failure();
    }
    if errors.contains("in offline mode") {
        return not_downloaded(files, root).quoting(errors);
    }
    let is_invalid = output.stdout.contains("The build could not read");
    Gap::new(if is_invalid { GapKind::Configuration } else { GapKind::Tool }, "Maven failed: fix what it says")
        .quoting(errors)
}

pub(super) fn not_downloaded(files: &Snapshot, root: &Path) -> Gap {
    let command = if files.has_file(&root.join("mvnw")) { "./mvnw test-compile" } else { "mvn test-compile" };
    let reason = "Maven has not downloaded all of the project's dependencies and plugins";
    Gap::new(GapKind::Install, reason).run(files.command_in(root, command))
}

impl Step {
    fn new(files: &Snapshot, copy: &Copy, execution: Execution) -> Option<Step> {
        let Execution { name, jdk, roots: copied_roots, mut options, has_problems } = execution;
        let output = PathBuf::from(value_of(&options, "-d")?);
        let by_processors = value_of(&options, "-s").map(PathBuf::from);
        // The plugin lists what it gave to javac, and what that made.
        let lists = output
            .ancestors()
            .map(|it| it.join("maven-status/maven-compiler-plugin").join(&name))
            .find(|it| it.is_dir());
        let list = |name: &str| {
            let lines = copy.lines(&lists.as_ref()?.join(name))?;
            Some(lines.iter().map(|line| output.join(line)).collect::<HashSet<_>>())
        };
        let (given, made) = (list("inputFiles.lst"), list("createdFiles.lst"));

        let (mut roots, mut generated_roots, mut generated, mut excluded) = (vec![], vec![], vec![], HashSet::new());
        for root in copied_roots {
            for source in copy.files(&root, "java").into_iter().filter(|_| Some(&root) != by_processors.as_ref()) {
                let is_given = given.as_ref().is_none_or(|given| given.contains(&source));
                match copy.original(&source).filter(|original| files.has_file(original)) {
                    Some(original) if !is_given => drop(excluded.insert(original)),
                    None if is_given => generated.push(source),
                    _ => {}
                }
            }
            match copy.original(&root).filter(|it| files.has_folder(it) && Some(&root) != by_processors.as_ref()) {
                Some(original) => {
                    for option in &mut options {
                        *option = with_path_replaced(option, &root, &original);
                    }
                    roots.push(original);
                }
                None => generated_roots.push(root),
            }
        }
        let classes = copy.files(&output, "class");
        let was_clean = !has_problems && !classes.is_empty();
        let other_classes =
            classes.into_iter().filter(|it| made.as_ref().is_some_and(|made| !made.contains(it))).collect();
        let javac = jdk.join("bin/javac");
        Some(Step { javac, options, roots, excluded, generated_roots, generated, output, other_classes, was_clean })
    }

    pub(super) fn option(&self, name: &str) -> Option<&str> {
        value_of(&self.options, name)
    }

    /// Every path in its options: jars, and folders of classes and sources.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.options.iter().flat_map(|option| option.split([':', '='])).map(Path::new).filter(|path| path.is_absolute())
    }

    pub(super) fn covers(&self, file: &Path) -> bool {
        self.roots.iter().any(|root| file.starts_with(root))
    }

    pub(super) fn compiles(&self, file: &Path) -> bool {
        self.covers(file) && !self.excluded.contains(file)
    }
}

fn value_of<'a>(options: &'a [String], name: &str) -> Option<&'a str> {
    options.iter().skip_while(|option| *option != name).nth(1).map(String::as_str)
}

/// In an option that is a list of paths, which may follow a `=`.
fn with_path_replaced(option: &str, old: &Path, new: &Path) -> String {
    let (old, new) = (old.to_string_lossy(), new.to_string_lossy());
    let replaced =
        |part: &str| part.strip_suffix(&*old).map_or_else(|| part.to_owned(), |start| format!("{start}{new}"));
    option.split(':').map(replaced).collect::<Vec<_>>().join(":")
}
