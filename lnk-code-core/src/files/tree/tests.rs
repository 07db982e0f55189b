use std::process::Command;

use super::*;

/// Runs each step's shell line and compares the changes seen: once with a watcher, and once by walking.
#[track_caller]
fn check(setup: &str, steps: &[(&str, &str)]) {
    for is_watched in [true, false] {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("files");
        let run =
            |line: &str| assert!(Command::new("sh").args(["-ec", line]).current_dir(&root).status().unwrap().success());
        fs::create_dir(&root).unwrap();
        run(setup);
        let mut tree = Tree::new(Folder::open(&root).unwrap());
        tree.refresh();
        if !is_watched {
            tree.watcher = None;
            tree.refresh();
        }
        for (line, expected) in steps {
            let before = tree.generation();
            run(line);
            tree.refresh();
            let changes = tree.changes_since(before).unwrap();
            let lasting =
                changes.iter().filter(|change| change.kind != ChangeKind::Deleted || change.former_mtime.is_some());
            let seen: Vec<_> =
                lasting.map(|change| format!("{:?} {}", change.kind, tree.folder.name(&change.path))).collect();
            assert_eq!(seen.join(", "), *expected, "after `{line}`, watched: {is_watched}");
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
    let outer = tempfile::tempdir().unwrap();
    let mut tree = Tree::new(Folder::open(outer.path()).unwrap());
    let root = tree.folder.root().to_owned();
    tree.refresh();
    let noise = ["a", "b"].map(|name| fs::File::create(root.join(name)).unwrap());
    for index in 0..queue + 2 {
        io::Write::write_all(&mut &noise[index % 2], b"x").unwrap();
    }
    fs::write(root.join("last"), "").unwrap();
    tree.refresh();
    assert!(tree.has_file(&root.join("last")));
}

#[test]
fn ignored_files_are_tracked_and_marked() {
    let outer = tempfile::tempdir().unwrap();
    let mut tree = Tree::new(Folder::open(outer.path()).unwrap());
    let root = tree.folder.root().to_owned();
    fs::create_dir(root.join("gen")).unwrap();
    fs::write(root.join("gen/a.py"), "").unwrap();
    for (rules, is_ignored) in [("\u{feff}gen/\r\n", true), ("*.py\n!gen/a.py\n", false), ("*.{py,pyc}\n", false)] {
        fs::write(root.join(".gitignore"), rules).unwrap();
        tree.refresh();
        assert_eq!(tree.entry(&root.join("gen/a.py")).unwrap().ignored, is_ignored);
    }
}
