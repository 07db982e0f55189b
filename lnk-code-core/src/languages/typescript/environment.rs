//! Tells errors that come of a missing package from errors in the code.

use std::path::Path;
use std::sync::Arc;

use super::layout::Place;
use super::packages::{self, Package};
use super::tsconfig::package_name;
use crate::base::gap::{Gap, GapKind};
use crate::base::text::inline;
use crate::extension::toolchain::Runner;
use crate::lsp::Problem;
use crate::lsp::json::string;
use crate::vfs::Snapshot;

/// The codes by which the compiler says that a module, a base configuration or global types cannot be found.
const UNRESOLVED: [u64; 13] = [2307, 2580, 2582, 2591, 2593, 2688, 2792, 2868, 2875, 2882, 6053, 7016, 7026];

/// Frameworks that generate types: the package, what it leaves in the project, and the command that does so.
const GENERATORS: [(&str, &str, &str); 5] = [
    ("@sveltejs/kit", ".svelte-kit/tsconfig.json", "svelte-kit sync"),
    ("astro", ".astro/types.d.ts", "astro sync"),
    ("next", "next-env.d.ts", "next typegen"),
    ("nuxt", ".nuxt/tsconfig.json", "nuxt prepare"),
    ("@react-router/dev", ".react-router/types", "react-router typegen"),
];

/// What the errors that follow from their absence speak of.
const GENERATED_NAMES: [&str; 14] = [
    ".svelte-kit",
    "$types",
    "$app/",
    "$env/",
    "$lib",
    "astro:",
    ".nuxt",
    "/+types/",
    "LayoutProps",
    "PageProps",
    ".css'",
    ".png'",
    ".jpg'",
    ".svg'",
];

pub(super) fn is_unresolved(problem: &Problem) -> bool {
    problem.code.as_u64().is_some_and(|code| UNRESOLVED.contains(&code))
}

/// The packages that such an error may be about, by the names that it quotes.
pub(super) fn quoted_packages(problem: &Problem) -> impl Iterator<Item = &str> {
    let quoted = problem.message.split('\'').skip(1).step_by(2).take(1);
    let suggested = problem.message.split([' ', '`']).filter(|word| word.starts_with("@types/"));
    quoted.chain(suggested).map(|module| if module.starts_with("node:") { "node" } else { package_name(module) })
}

/// What is wrong with the packages of a place, if `problems` or their wholesale absence show that it matters.
pub(super) fn fault(files: &Snapshot, runner: &Runner, place: &Place, problems: &[&Problem]) -> Option<Gap> {
    let own = place.packages.first()?;
    missing_package(files, runner, place, own, problems).or_else(|| not_generated(files, own, problems))
}

/// A tool that fails to start has often only failed to load a plugin that is not installed.
pub(super) fn cause_of_failure(files: &Snapshot, runner: &Runner, place: &Place, failure: Gap) -> Gap {
    let said = failure.detail().unwrap_or_default();
    let has_node_modules = |package: &&Arc<Package>| packages::pnp_loader(files, &package.folder).is_none();
    for package in place.packages.iter().filter(has_node_modules) {
        let mut named = package.dependencies().filter(|name| said.contains(name));
        if let Some(gap) = named.find_map(|name| fault_of(files, runner, package, name)) {
            return gap;
        }
    }
    failure
}

/// Counts what frameworks generate as read, since the index does not follow all of it.
pub(super) fn watch_generated(files: &Snapshot, folder: &Path) {
    for (_, output, _) in GENERATORS {
        files.exists(&folder.join(output));
    }
}

fn not_generated(files: &Snapshot, package: &Package, problems: &[&Problem]) -> Option<Gap> {
    problems.iter().find(|problem| GENERATED_NAMES.iter().any(|name| problem.message.contains(name)))?;
    let is_missing =
        |(name, output, _): &&(&str, &str, &str)| package.depends_on(name) && !package.folder.join(output).exists();
    let (name, _, command) = GENERATORS.iter().find(is_missing)?;
    let command = files.command_in(&package.folder, &format!("npx {command}"));
    Some(Gap::new(GapKind::Install, format!("{name} has not generated its types")).run(command))
}

fn missing_package(
    files: &Snapshot,
    runner: &Runner,
    place: &Place,
    own: &Package,
    problems: &[&Problem],
) -> Option<Gap> {
    let unresolved = problems.iter().filter(|problem| is_unresolved(problem));
    let mut wanted: Vec<&str> = unresolved.flat_map(|problem| quoted_packages(problem)).collect();
    if !files.ancestors_in_reach(&own.folder).any(|above| above.join("node_modules").exists()) {
        wanted.extend(published_dependencies(own));
    }
    if wanted.is_empty() || packages::pnp_loader(files, &own.folder).is_some() {
        return None;
    }
    let is_wanted = |name: &&str| wanted.contains(name) || wanted.contains(&name.trim_start_matches("@types/"));
    for package in &place.packages {
        for name in package.dependencies().filter(is_wanted) {
            if let Some(gap) = fault_of(files, runner, package, name) {
                return Some(gap);
            }
        }
    }
    None
}

/// What a package needs to run, less the members of its workspace, which `paths` may stand in for.
fn published_dependencies(package: &Package) -> impl Iterator<Item = &str> {
    let all = package.manifest["dependencies"].as_object().into_iter().flatten();
    all.filter(|(_, version)| *version != "*" && !string(version).contains(':')).map(|(name, _)| name.as_str())
}

fn fault_of(files: &Snapshot, runner: &Runner, package: &Package, name: &str) -> Option<Gap> {
    let mut candidates = package.folder.ancestors().map(|above| above.join("node_modules").join(name));
    let inside = packages::installed(files, &package.folder, name);
    let Some(found) = inside.clone().or_else(|| candidates.find(|path| !runner.is_under_host() && path.is_dir()))
    else {
        return Some(not_installed(files, &package.folder));
    };
    let shown = if inside.is_some() { &found } else { found.ancestors().find(|it| it.ends_with("node_modules"))? };
    runner.hidden(shown, "an installed package").or_else(|| not_built(files, &found, name))
}

pub(super) fn not_installed(files: &Snapshot, folder: &Path) -> Gap {
    Gap::new(GapKind::Install, "the project's packages are not all installed")
        .run(packages::install_command(files, folder))
}

/// A member of the workspace is installed as a link to its folder, where its entry point may yet have to be built.
fn not_built(files: &Snapshot, link: &Path, name: &str) -> Option<Gap> {
    let folder = link.canonicalize().ok().filter(|real| !real.iter().any(|part| part == "node_modules"))?;
    let package = Package::read(files, &folder).filter(|package| package.manifest["scripts"]["build"].is_string())?;
    let (manifest, main) = (&package.manifest, &package.manifest["exports"]["."]);
    let entries =
        [&manifest["types"], &manifest["typings"], &main["types"], &main["import"]["types"], &manifest["main"], main];
    if folder.join(entries.into_iter().find_map(|entry| entry.as_str())?).exists() {
        return None;
    }
    let command = files.command_in(&folder, &format!("{} run build", packages::manager(files, &folder).0));
    Some(Gap::new(GapKind::Install, format!("the package {} is not built", inline(name))).run(command))
}
