//! Describes a build to jdtls as Eclipse projects in the cache, which link to the sources. Its own import of Maven
//! writes in the project, and its import of Gradle needs sockets. The built-in sandbox allows neither.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::maven::{Build, POM};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, file_name};
use crate::extension::{AdapterStart, Job};
use crate::lsp::uri;

pub(super) const GRADLE_FILES: [&str; 4] =
    ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub(super) struct Projects {
    folder: TempDir,
    roots: Vec<PathBuf>,
    /// What jdtls lacks to resolve every name.
    pub(super) lack: Option<Gap>,
    /// It holds the generated sources.
    _build: Option<Build>,
}

#[derive(Default)]
struct Project {
    sources: Vec<PathBuf>,
    jars: BTreeSet<PathBuf>,
    needs: Vec<usize>,
    release: Option<String>,
}

impl Projects {
    /// `None` if jdtls is to import the project itself.
    pub(super) fn describe(start: &AdapterStart<'_>) -> Outcome<Option<Projects>> {
        let has = |name: &str| start.files.has_file(&start.root.join(name));
        let is_gradle = GRADLE_FILES.into_iter().any(has) && start.runner.resources().is_some();
        let Some(cache) = start.runner.cache().filter(|_| has(POM) || is_gradle) else { return Ok(None) };
        // Through a snapshot of its own, since not all that is copied is configuration.
        let job = Job { files: &start.files.fork(), deadline: start.deadline };
        let (projects, lack, build) = match start.runner.find("mvn").filter(|_| has(POM)) {
            Some(maven) => {
                let build = Build::load(start.runner, &maven, start.root, job)?;
                if let Some(failure) = build.failure {
                    return Err(Interrupt::Crashed(failure));
                }
                (of_steps(&build), lombok(&build), Some(build))
            }
            None if has(POM) => {
                let gap = Gap::new(GapKind::Install, "Maven is not installed, so the dependencies are not known");
                (vec![by_convention(start)], Some(gap.run("apt install maven")), None)
            }
            None => {
                let reason = "Gradle needs sockets, which the sandbox forbids, so the dependencies are not known: run \
                    `gradle testClasses` yourself, or use `--sandbox none` if you trust the project";
                (vec![by_convention(start)], Some(Gap::new(GapKind::Unsupported, reason)), None)
            }
        };
        let folder = write_all(&cache.scratch(), &projects)
            .map_err(|error| Error::new(ErrorKind::Sandbox, format!("cannot write in jdtls's cache: {error}")))?;
        let roots = projects.into_iter().flat_map(|project| project.sources).collect();
        Ok(Some(Projects { folder, roots, lack, _build: build }))
    }

    pub(super) fn uri(&self) -> String {
        uri::from_path(self.folder.path())
    }

    pub(super) fn covers(&self, file: &Path) -> bool {
        self.roots.iter().any(|root| file.starts_with(root))
    }
}

fn of_steps(build: &Build) -> Vec<Project> {
    let mut projects = Vec::new();
    // A folder that is compiled twice belongs to its first project, which those that need either then get.
    let mut taken = BTreeSet::new();
    for (index, step) in build.steps.iter().enumerate() {
        let sources = step.roots.iter().chain(&step.generated_roots).filter(|it| it.is_dir() && taken.insert(*it));
        let lists = ["-classpath", "--class-path", "--module-path"].into_iter().filter_map(|name| step.option(name));
        let jars = lists.flat_map(std::env::split_paths).filter(|path| extension(path) == "jar").collect();
        let release = step.option("--release").or(step.option("-source")).map(str::to_owned);
        projects.push(Project { sources: sources.cloned().collect(), jars, needs: build.needs(index), release });
    }
    projects
}

fn lombok(build: &Build) -> Option<Gap> {
    let is_lombok = |path: &Path| file_name(path).starts_with("lombok-") && extension(path) == "jar";
    let gap =
        Gap::new(GapKind::Unsupported, "jdtls does not see the members that Lombok adds, nor any use made through one");
    build.steps.iter().any(|step| step.paths().any(is_lombok)).then_some(gap)
}

/// One project, with every `src/*/java`.
fn by_convention(start: &AdapterStart<'_>) -> Project {
    let is_root =
        |folder: &&Path| folder.ends_with("java") && folder.ancestors().nth(2).is_some_and(|it| it.ends_with("src"));
    let sources = start.files.files(start.root, |file, info| extension(file) == "java" && !info.is_ignored);
    let roots: BTreeSet<&Path> = sources.iter().filter_map(|file| file.ancestors().find(is_root)).collect();
    Project { sources: roots.into_iter().map(Path::to_owned).collect(), ..Project::default() }
}

fn write_all(scratch: &Path, projects: &[Project]) -> io::Result<TempDir> {
    let all = tempfile::tempdir_in(scratch)?;
    for (index, project) in projects.iter().enumerate() {
        let folder = all.path().join(index.to_string());
        fs::create_dir_all(folder.join(".settings"))?;
        fs::write(folder.join(".project"), project.description(index))?;
        fs::write(folder.join(".classpath"), project.class_path())?;
        fs::write(folder.join(".settings/org.eclipse.jdt.core.prefs"), project.preferences())?;
    }
    Ok(all)
}

impl Project {
    fn description(&self, index: usize) -> String {
        let link = |(number, folder): (usize, &PathBuf)| {
            let uri = uri::from_path(folder);
            format!("<link><name>source{number}</name><type>2</type><locationURI>{uri}</locationURI></link>")
        };
        let links: String = self.sources.iter().enumerate().map(link).collect();
        format!(
            "<projectDescription><name>step{index}</name><natures><nature>org.eclipse.jdt.core.javanature</nature>\
             </natures><linkedResources>{links}</linkedResources></projectDescription>"
        )
    }

    fn class_path(&self) -> String {
        let escaped =
            |path: &Path| path.to_string_lossy().replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        // With a module's description, every jar would have to be on the right one of two paths.
        let sources =
            (0..self.sources.len()).map(|it| format!(r#"kind="src" path="source{it}" excluding="module-info.java""#));
        let needs =
            self.needs.iter().map(|step| format!(r#"kind="src" path="/step{step}" combineaccessrules="false""#));
        let jars = self.jars.iter().map(|jar| format!(r#"kind="lib" path="{}""#, escaped(jar)));
        let rest = [r#"kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER""#, r#"kind="output" path="bin""#];
        let entries = sources.chain(needs).chain(jars).chain(rest.map(String::from));
        format!("<classpath>{}</classpath>", entries.map(|it| format!("<classpathentry {it}/>")).collect::<String>())
    }

    fn preferences(&self) -> String {
        // jdtls knows no release before 8, and writes that one the old way.
        let number = self.release.as_ref().and_then(|release| release.trim_start_matches("1.").parse::<u32>().ok());
        let release = number.map(|number| if number <= 8 { "1.8".to_owned() } else { number.to_string() });
        let keys = ["compliance", "source", "codegen.targetPlatform"];
        let lines = release
            .iter()
            .flat_map(|release| keys.map(|key| format!("org.eclipse.jdt.core.compiler.{key}={release}\n")));
        format!("eclipse.preferences.version=1\n{}", lines.collect::<String>())
    }
}
