//! Shows Maven the user's downloads, and not `settings.xml`, which may hold passwords.

use std::fs;
use std::path::PathBuf;

use nix::unistd::{User, getuid};

use crate::base::error::Result;
use crate::extension::toolchain::{Launch, Variables};

pub(crate) fn prepare(launch: &mut Launch<'_>) -> Result<()> {
    let candidates = repositories(&launch.search.variables);
    // All are asked for, so that a first download is noticed wherever it goes.
    for repository in &candidates {
        launch.policy.allow_toolchain(repository);
    }
    let repository = candidates.iter().find(|repository| repository.is_dir());
    launch.cache.link("home/.m2/repository", repository.map(PathBuf::as_path))?;
    // The JVM reads neither HOME nor TMPDIR.
    let (home, scratch) = (launch.cache.folder("home")?, launch.cache.scratch());
    let places = format!(r#"-Duser.home="{}" -Djava.io.tmpdir="{}""#, home.display(), scratch.display());
    launch.policy.set("JAVA_TOOL_OPTIONS", places);
    launch.policy.set("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    Ok(())
}

/// Where the user's Maven may keep its downloads, likeliest first.
fn repositories(variables: &Variables) -> Vec<PathBuf> {
    let options = variables.get("MAVEN_OPTS").unwrap_or_default().to_string_lossy().into_owned();
    let property = |name: &str| options.split(' ').find_map(|word| word.strip_prefix(name)).map(PathBuf::from);
    let account = User::from_uid(getuid()).ok().flatten().map(|user| user.dir);
    let mut repositories = Vec::from_iter(property("-Dmaven.repo.local="));
    for home in [property("-Duser.home="), variables.folder("HOME"), account].into_iter().flatten() {
        let settings = fs::read_to_string(home.join(".m2/settings.xml")).unwrap_or_default();
        let named = settings.split("<localRepository>").skip(1).filter_map(|rest| rest.split('<').next());
        repositories.extend(named.map(|path| path.trim().replace("${user.home}", &home.to_string_lossy()).into()));
        repositories.push(home.join(".m2/repository"));
    }
    repositories.retain(|path| path.is_absolute());
    repositories
}
