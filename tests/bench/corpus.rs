//! The group `corpus`, on a folder of the test's own, with a tool that calls everything clean.

use std::fs;

use crate::support::{Outcome, User, names_in};

const RUN: &str = "single --project shop --edits 11";

fn count(outcome: &Outcome, metric: &str, key: &str) -> u64 {
    let cells = outcome.cells();
    let cell = cells.iter().find(|cell| cell["metric"] == metric && cell["subject"] == "link-code");
    cell.unwrap_or_else(|| panic!("no cell for {metric}: {outcome:#?}"))[key].as_u64().unwrap()
}

#[test]
fn wrong_answers_are_found_in_a_copy_and_a_finished_project_is_not_measured_again() {
    let user = User::new();
    let project = user.home.join("shop");
    let files = [
        ("CMakeLists.txt", "project(shop C)\nadd_library(shop cart.c \"it's here/till.c\")\n"),
        ("cart.c", "int total(int a) { return a; }\n"),
        ("it's here/till.c", "int pay(int a) { return a; }\n"),
    ];
    fs::create_dir_all(project.join("it's here")).unwrap();
    for (name, text) in files {
        fs::write(project.join(name), text).unwrap();
    }

    let first = user.run(RUN);
    assert_eq!(first.code, Some(1), "{first:#?}");
    assert_eq!(count(&first, "first answer, untouched", "wrong"), 0);
    assert_eq!(count(&first, "answer after a change is undone", "wrong"), 0);
    // All but the new parameter, the renamed declaration and the configuration break this build.
    assert_eq!(count(&first, "answer after a change", "wrong"), 8);
    let log = fs::read_to_string(first.folder().join("corpus/copy-of-shop.txt")).unwrap();
    assert!(log.contains("a deleted folder: rm -r -- \"it's here\""), "{log}");
    assert_eq!(names_in(&project), ["CMakeLists.txt", "cart.c", "it's here"]);
    assert!(files.iter().all(|(name, text)| fs::read_to_string(project.join(name)).unwrap() == *text));

    fs::remove_file(user.bin.join("environment")).unwrap();
    assert_eq!(user.run(&format!("{RUN} --resume")).cells(), first.cells());
    assert!(!user.bin.join("environment").exists(), "the tool was started again");
}

#[test]
fn an_unknown_project_and_a_misplaced_option_are_refused() {
    let user = User::new();
    user.run("single --project nowhere").check_refusal("neither a folder nor a project: choose from semver");
    user.run("single --group edit --resume").check_refusal("are for the group corpus");
}
