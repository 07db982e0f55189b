//! Fetches real projects, at pinned versions, from the package registries.

use std::fs;
use std::path::Path;

use anyhow::Result;
use lnk_testkit::{Language, Server};
use serde_json::json;
use walkdir::WalkDir;

use super::Bench;
use crate::results::Metric;
use crate::subjects::{LINK_CODE, Subject, Workspace};
use crate::system::environment::{Environment, output};
use crate::system::{home, packages};

pub(super) struct Published {
    name: &'static str,
    version: &'static str,
    language: Language,
    /// Puts the project at a path that does not exist yet.
    fetch: fn(&Published, &Environment, &Path) -> Result<()>,
    /// The folder of its own sources.
    sources: &'static str,
    /// A file that many others use, and an error to add at its end.
    pub(super) edited: &'static str,
    pub(super) mistake: &'static str,
    pub(super) comment: &'static str,
}

const PROJECTS: &[Published] = &[
    Published {
        name: "regex-syntax",
        version: "0.8.5",
        language: Language::Rust,
        fetch: fetch_crate,
        sources: "src",
        edited: "src/hir/mod.rs",
        mistake: "/// A mistake.\npub fn bench_mistake() -> i32 { \"no\" }\n",
        comment: "//",
    },
    Published {
        name: "rich",
        version: "14.0.0",
        language: Language::Python,
        fetch: fetch_wheel,
        sources: "rich",
        edited: "rich/text.py",
        mistake: "def bench_mistake() -> int:\n    return \"no\"\n",
        comment: "#",
    },
    Published {
        name: "rxjs",
        version: "7.8.1",
        language: Language::TypeScript,
        fetch: fetch_npm_sources,
        sources: "src",
        edited: "src/internal/Observable.ts",
        mistake: "export const benchMistake: number = 'no';\n",
        comment: "//",
    },
];

/// What a group does with Link Code and a published project. The last argument names the case.
type Measure = fn(&mut Bench, &dyn Subject, &Published, &Workspace, &str) -> Result<()>;

/// Measures on each project in the server's language. A failure goes in Link Code's cell of `metric`.
pub(super) fn on_each(bench: &mut Bench, metric: Metric, server: Server, measure: Measure) -> Result<()> {
    for project in PROJECTS.iter().filter(|project| project.language == server.language()) {
        for link in bench.subjects(metric, server, |subject| subject.name() == LINK_CODE)? {
            let case = format!("{}, {}", server.name(), project.name);
            bench.run.announce(&format!("{}: {case}", metric.group))?;
            match project.workspace(&bench.environment, server) {
                Ok(workspace) => {
                    bench.run.results.versions.insert(project.name.into(), project.version.into());
                    if let Err(why) = measure(bench, link, project, &workspace, &case) {
                        bench.cell(metric, &case, LINK_CODE).fail(&why);
                    }
                }
                Err(why) => bench.cell(metric, &case, LINK_CODE).skip(&why.context("the project could not be fetched")),
            }
        }
    }
    Ok(())
}

impl Published {
    /// A fresh copy of the project, which is fetched once in a run.
    fn workspace(&self, environment: &Environment, server: Server) -> Result<Workspace> {
        let original = environment.folder("published")?.join(self.name);
        if !original.exists()
            && let Err(why) = (self.fetch)(self, environment, &original)
        {
            let _ = home::remove(&original);
            return Err(why);
        }
        let folder = environment.new_folder()?;
        let root = folder.join(self.name);
        output(environment.command(environment.find("cp")?).arg("-RP").arg(&original).arg(&root))?;
        Ok(Workspace { server, root, scratch: folder.join("scratch") })
    }

    /// Its own source files, relative to `root`, in order.
    pub(super) fn sources(&self, root: &Path) -> Vec<String> {
        let entries = WalkDir::new(root.join(self.sources)).sort_by_file_name().into_iter().flatten();
        let paths = entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
        paths.filter(|path| self.language.is_source(path)).collect()
    }
}

fn fetch_crate(project: &Published, environment: &Environment, root: &Path) -> Result<()> {
    fs::rename(packages::crate_source(environment, &environment.new_folder()?, project.name, project.version)?, root)?;
    // Its benchmark builds only with a nightly compiler.
    fs::write(root.join("benches/bench.rs"), "")?;
    let manifest = root.join("Cargo.toml");
    fs::write(&manifest, fs::read_to_string(&manifest)? + "\n[workspace]\n")?;
    let cargo = environment.find("cargo")?;
    output(environment.online(&cargo).arg("fetch").current_dir(root))?;
    // Without std's own dependencies, the bare client's rust-analyzer finds no use inside `vec!` or `assert_eq!`.
    let library = cargo.with_file_name("../lib/rustlib/src/rust/library/Cargo.toml");
    if library.exists() {
        let mut fetch = environment.online(&cargo);
        output(fetch.args(["fetch", "--locked", "--manifest-path"]).arg(library).env("RUSTC_BOOTSTRAP", "1"))?;
    }
    Ok(())
}

/// The wheel's sources at the top, and what they import in a virtual environment beside them.
fn fetch_wheel(project: &Published, environment: &Environment, root: &Path) -> Result<()> {
    let (venv, wheel) = (root.join(".venv"), format!("{}=={}", project.name, project.version));
    let dependencies = ["--no-compile", "--no-deps", "markdown-it-py==3.0.0", "mdurl==0.1.2", "pygments==2.19.1"];
    packages::pip(environment, &venv, &dependencies)?;
    packages::pip(environment, &venv, &["--no-compile", "--no-deps", "--target", &root.to_string_lossy(), &wheel])?;
    let manifest = format!(
        "[project]\nname = \"{}\"\nversion = \"{}\"\n\n[tool.pyright]\nvenvPath = \".\"\nvenv = \".venv\"\n",
        project.name, project.version
    );
    Ok(fs::write(root.join("pyproject.toml"), manifest)?)
}

/// The package's TypeScript sources, under one configuration that both TypeScript 5 and 7 accept.
fn fetch_npm_sources(project: &Published, environment: &Environment, root: &Path) -> Result<()> {
    let package = packages::npm(environment, &environment.new_folder()?, project.name, project.version)?;
    fs::create_dir(root)?;
    fs::rename(package.join(project.sources), root.join(project.sources))?;
    for entry in WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        if !project.language.is_source(&entry.file_name().to_string_lossy()) {
            fs::remove_file(entry.path())?;
        }
    }
    let options = json!({
        "strict": true, "noEmit": true, "target": "es2022", "lib": ["es2022", "dom"], "types": [],
        "module": "esnext", "moduleResolution": "bundler",
    });
    let configuration = json!({"compilerOptions": options, "include": [project.sources]});
    Ok(fs::write(root.join("tsconfig.json"), configuration.to_string())?)
}
