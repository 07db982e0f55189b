//! The private caches: kept between runs, apart for each project, bounded, and cleared on request.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant, SystemTime};

use crate::support::{TOOL, User, back_ends, names_in};

/// Starts a command in the sandbox that stays until its input closes.
fn stay(user: &User) -> Child {
    let mut command = user.command(TOOL);
    command.args(["sandbox", "run", "--", "sh", "-c", "echo ready; cat"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(), "ready");
    child
}

fn in_project(user: &User, name: &str, script: &str) -> crate::support::Outcome {
    fs::create_dir_all(user.path(name)).unwrap();
    user.finish(user.command(TOOL).current_dir(user.path(name)).args(["sandbox", "run", "--", "bash", "-c", script]))
}

#[test]
fn a_cache_is_kept_for_its_own_project_and_the_scratch_folder_is_not() {
    for back_end in back_ends() {
        let user = User::new("");
        let home = user.confined(&back_end, "echo kept > $HOME/note; echo > $TMPDIR/note; echo -n $HOME").stdout;
        assert!(home.starts_with("~/.cache/lnk-code/project-bash-"), "{home}");
        user.confined(&back_end, "cat $HOME/note && [ ! -e $TMPDIR/note ]").exits(0).says("kept");
        in_project(&user, "~/other", &format!("cat $HOME/note || cat {}/note", user.path(&home).display())).exits(1);
    }
}

#[test]
fn clearing_removes_every_cache_but_one_in_use() {
    let user = User::new("");
    user.run("cache").exits(0).says("~/.cache/lnk-code").says("0 caches").says("10.00 GiB");
    let script = "mkdir $HOME/locked; head -c 3000000 /dev/urandom > $HOME/locked/data; chmod 500 $HOME/locked";
    user.confined("", script).exits(0);
    let mut running = stay(&user);
    user.run("cache").exits(0).says("2 caches").says("MiB");

    user.run("cache clear").exits(0).says("kept 1 cache");
    assert!(names_in(&user.path("~/.cache/lnk-code"))[0].starts_with("project-sh-"));
    running.wait().unwrap();
    user.run("cache clear").exits(0);
    user.run("cache").says("0 caches");
    user.shell("[ -z \"$(find ~/.cache/lnk-code -name data)\" ]");
}

#[test]
fn a_start_removes_the_caches_of_projects_that_are_gone_or_long_unused() {
    let user = User::new("");
    for name in ["~/gone", "~/old", "~/recent"] {
        in_project(&user, name, "true").exits(0);
    }
    let caches = user.path("~/.cache/lnk-code");
    let age = |file, days: u64| {
        File::open(caches.join(file)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
    };
    fs::remove_dir(user.path("~/gone")).unwrap();
    age(format!("{}/project", names_in(&caches)[1]), 31).unwrap();
    age(".evicted".into(), 1).unwrap();

    let (mut running, limit) = (stay(&user), Instant::now() + Duration::from_secs(60));
    let projects = || names_in(&caches).iter().map(|name| name.split('-').next().unwrap().into()).collect();
    // Eviction runs beside the server, and tells nobody when it is done.
    while Vec::<String>::ne(&projects(), &["project", "recent"]) {
        assert!(Instant::now() < limit, "{:?}", projects());
        std::thread::sleep(Duration::from_millis(10));
    }
    running.wait().unwrap();
}

#[test]
fn a_cache_folder_that_cannot_be_made_is_named_with_the_way_out() {
    let mut user = User::new("//- ~/.cache");
    user.confined("", "true").exits(2).says("cannot make a cache in ~/.cache/lnk-code").says("XDG_CACHE_HOME");
    user.set("XDG_CACHE_HOME", user.path("~/elsewhere"));
    user.confined("", "echo $HOME").exits(0).says("~/elsewhere/lnk-code/");
}

#[test]
fn a_cache_folder_in_the_project_is_refused() {
    let mut user = User::new("");
    user.set("XDG_CACHE_HOME", user.path("cache"));
    user.confined("", "true").exits(2).says("XDG_CACHE_HOME");
    assert_eq!(names_in(&user.project), [""; 0]);
}
