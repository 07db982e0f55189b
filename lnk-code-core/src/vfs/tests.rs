use std::fs;
use std::io;
use std::process::Command;

use super::*;
use crate::languages::WALK_RULES;

/// A workspace in `files`, which has a folder of its own around it.
pub(crate) struct Fixture {
    pub(crate) vfs: Arc<Vfs>,
    changes: Arc<Recorder>,
    _outer: tempfile::TempDir,
}

#[derive(Default)]
struct Recorder(Mutex<ChangeSet>);

impl Subscriber for Recorder {
    fn on_changes(&self, changes: &[Change]) {
        for change in changes {
            lock(&self.0).insert(change.clone());
        }
    }
}

impl Fixture {
    /// `setup` is a line of shell.
    pub(crate) fn new(setup: &str) -> Fixture {
        let outer = tempfile::tempdir().unwrap();
        fs::create_dir(outer.path().join("files")).unwrap();
        let vfs = Vfs::new(Root::open(&outer.path().join("files")).unwrap(), &WALK_RULES);
        let changes = Arc::new(Recorder::default());
        vfs.subscribe(Arc::downgrade(&(changes.clone() as Arc<dyn Subscriber>)));
        let fixture = Fixture { vfs, changes, _outer: outer };
        fixture.run(setup);
        fixture
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.vfs.root.path().join(name)
    }

    /// Runs a line of shell, and then catches up with it.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Snapshot {
        let mut shell = Command::new("sh");
        shell.args(["-ec", line]).current_dir(self.vfs.root.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(shell.status().unwrap().success(), "{line}");
        self.vfs.refresh(&Deadline::none()).unwrap()
    }

    fn describe(&self, changes: &[Change]) -> String {
        let lasting = changes.iter().filter(|it| it.kind != ChangeKind::Deleted || it.former_mtime.is_some());
        lasting.map(|it| format!("{:?} {}", it.kind, self.vfs.root.name(&it.path))).collect::<Vec<_>>().join(", ")
    }
}

/// Runs each step's shell line and compares the changes seen: once with a watcher, and once by walking.
#[track_caller]
fn check(setup: &str, steps: &[(&str, &str)]) {
    for is_watched in [true, false] {
        let fixture = Fixture::new(setup);
        if !is_watched {
            fixture.vfs.scanner.lock(&Deadline::none(), "").unwrap().watcher = None;
            fixture.run("true");
        }
        for (line, expected) in steps {
            lock(&fixture.changes.0).take();
            fixture.run(line);
            let seen = fixture.describe(&lock(&fixture.changes.0).take());
            assert_eq!(seen, *expected, "after `{line}`, watched: {is_watched}");
        }
    }
}

#[test]
fn files_and_whole_folders_come_and_go() {
    check(
        "mkdir -p a/b; echo 1 > a/b/x",
        &[
            ("true", ""),
            ("echo 2 > a/b/x", "Changed a/b/x"),
            ("sed -i s/2/3/ a/b/x", "Changed a/b/x"),
            ("mv a c", "Deleted a/b/x, Created c/b/x"),
            ("echo 4 > c/b/y", "Created c/b/y"),
            ("mv c a; mkdir -p c/b; echo 5 > c/b/x", "Created a/b/x, Created a/b/y, Changed c/b/x, Deleted c/b/y"),
            ("echo 6 > a/b/x; echo 6 > c/b/x", "Changed a/b/x, Changed c/b/x"),
            ("rm -r a; echo 7 > a", "Created a, Deleted a/b/x, Deleted a/b/y"),
            ("cd ..; mv files old; mkdir files; echo 8 > files/z", "Deleted a, Deleted c/b/x, Created z"),
            ("echo 9 > z", "Changed z"),
        ],
    );
}

#[test]
fn an_edit_that_keeps_the_size_and_the_mtime_is_seen() {
    check(
        "echo 1 > x; touch -d 2020-01-01 x",
        &[("echo 2 > x; touch -d 2020-01-01 x", "Changed x"), ("chmod +x x", "")],
    );
}

#[test]
fn a_change_through_a_link_is_seen() {
    check(
        "echo 1 > ../soft; ln -s ../soft soft; echo 1 > ../hard; ln ../hard hard; ln -s . loop",
        &[("echo 22 > ../soft; echo 2 > ../hard", "Changed hard, Changed soft")],
    );
}

#[test]
fn build_folders_are_not_entered_but_installs_are_seen() {
    let packages = ".venv/lib/python3.11/site-packages";
    check(
        &format!("touch Cargo.toml; mkdir -p node_modules/@scope {packages}/old; touch .venv/pyvenv.cfg"),
        &[
            ("mkdir target .git; touch target/x .git/y", ""),
            (
                "mkdir node_modules/@scope/new; touch node_modules/@scope/new/index.js",
                "Created node_modules/@scope/new",
            ),
            (&format!("mkdir {packages}/new {packages}/old/__pycache__"), &format!("Created {packages}/new")),
        ],
    );
}

#[test]
fn nothing_is_lost_when_the_watchers_queue_overflows() {
    let queue =
        fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").map_or(0, |size| size.trim().parse().unwrap());
    let fixture = Fixture::new("true");
    let noise = ["a", "b"].map(|name| fs::File::create(fixture.path(name)).unwrap());
    for index in 0..queue + 2 {
        io::Write::write_all(&mut &noise[index % 2], b"x").unwrap();
    }
    assert!(fixture.run("touch last").has_file(&fixture.path("last")));
}

#[test]
fn a_change_is_also_given_under_each_link_to_its_folder() {
    check("mkdir real; touch real/x; ln -s real link", &[("echo 1 > real/x", "Changed link/x, Changed real/x")]);
}

#[test]
fn a_walk_that_the_deadline_cuts_short_is_resumed() {
    let fixture = Fixture::new("true");
    fs::create_dir_all(fixture.path("a/b/c")).unwrap();
    fs::write(fixture.path("a/b/c/x"), "").unwrap();
    assert!(fixture.vfs.refresh(&Deadline::new(std::time::Duration::ZERO, None, None)).is_err());
    assert!(fixture.run("true").has_file(&fixture.path("a/b/c/x")));
    assert_eq!(fixture.describe(&lock(&fixture.changes.0).take()), "Created a/b/c/x");
}

#[test]
fn a_file_is_ignored_if_a_rule_matches_and_git_does_not_track_it() {
    let fixture = Fixture::new("git init -q; mkdir gen; touch gen/a.py");
    let is_ignored = |line| fixture.run(line).info(&fixture.path("gen/a.py")).unwrap().is_ignored;
    assert!(is_ignored(r"printf '\357\273\277gen/\r\n' > .gitignore"));
    assert!(!is_ignored("git add -f gen/a.py"));
    assert!(is_ignored("git rm -q --cached gen/a.py"));
    assert!(!is_ignored("git -C gen init -q"), "a repository of its own");
    assert!(!is_ignored(r"rm -rf gen/.git; printf '*.py\n!gen/a.py\n' > .gitignore"));
    assert!(!is_ignored("echo '*.{py,pyc}' > .gitignore"));
    assert!(is_ignored("mkdir -p .git/info; echo gen > .git/info/exclude"));
    assert!(!is_ignored(": > .git/info/exclude"));
}

#[test]
fn a_read_set_follows_files_that_the_index_does_not() {
    let fixture =
        Fixture::new("mkdir -p node_modules/.gen ../lib; touch node_modules/.gen/a ../lib/b; ln -s ../lib link");
    let read_set = ReadSet::new(fixture.vfs.clone());
    for name in ["node_modules/.gen/a", "link/b", "not-yet/c"] {
        read_set.add(&fixture.path(name), Input::Source, &fixture.vfs.snapshot());
    }
    let changed = |line: &str| {
        // A file that was written a moment ago is reported once more, in case it was written twice.
        while !read_set.take_changes().is_empty() {}
        fixture.run(line);
        fixture.describe(&read_set.take_changes())
    };
    assert_eq!(changed("touch other ../lib/other"), "");
    assert_eq!(changed("echo 1 > node_modules/.gen/a"), "Changed node_modules/.gen/a");
    assert_eq!(changed("mv ../lib ../old; mkdir ../lib; echo 1 > ../lib/b"), "Changed link/b");
    assert_eq!(changed("echo 22 > ../lib/b"), "Changed link/b");
    assert_eq!(changed("mkdir not-yet; touch not-yet/c"), "Created not-yet/c");
}

#[test]
fn a_word_is_found_in_any_text_and_after_any_edit() {
    let fixture = Fixture::new(
        r"echo total > a.md; echo subtotal > b.py; printf '\377\376t\0o\0t\0a\0l\0' > c.py; printf 'total\0' > d.png",
    );
    let found = |line| {
        let files = fixture.run(line).grep(&Pattern::Word("total".into()), &Deadline::none()).unwrap();
        files.iter().map(|file| fixture.vfs.root.name(file)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(found("true"), "a.md c.py");
    assert_eq!(found("rm a.md; echo total >> b.py"), "b.py c.py");
    assert_eq!(found("echo b.py > .gitignore"), "c.py");
    assert_eq!(found("rm .gitignore"), "b.py c.py");
    assert_eq!(
        found("echo total > 0.py; seq -f x%g 1100 | xargs touch"),
        "0.py b.py c.py",
        "more changes than are listed"
    );
}

#[test]
fn a_snapshot_is_stale_only_if_a_file_that_it_read_has_changed() {
    let fixture = Fixture::new("echo 1 > read; echo 1 > other");
    let files = fixture.run("true");
    files.read(&fixture.path("read")).unwrap();
    fs::write(fixture.path("other"), "22").unwrap();
    assert!(!files.is_stale());
    fs::write(fixture.path("read"), "22").unwrap();
    assert!(files.is_stale());
    assert_eq!(files.read(&fixture.path("read")).unwrap().text(), "1\n");
}
