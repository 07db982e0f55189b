//! What `many` and `agents` promise about the machine.

use std::path::PathBuf;

use nix::sys::signal::Signal;

use crate::support::{User, is_running, names_in};

const TWO: &str = "many --agents 2 --edits 3";

fn agents_folder(user: &User) -> PathBuf {
    user.home.join(".local/state/lnk-bench/agents")
}

/// The name and process id of each agent that `lnk-bench agents` lists as running.
fn running(user: &User) -> Vec<(String, u32)> {
    let agent = |line: &str| {
        let id = line.split_once("running as ")?.1.split(' ').next()?.parse().ok()?;
        Some((line.split_whitespace().next()?.to_owned(), id))
    };
    user.run("agents").stdout.lines().filter_map(agent).collect()
}

#[test]
fn agents_run_in_the_users_home_and_are_deleted_at_the_end() {
    let user = User::new();
    let cells = user.run(TWO).cells();
    let memory = cells.iter().filter(|cell| cell["unit"] == "MB");
    assert_eq!(memory.map(|cell| cell["samples"].as_array().unwrap().len()).collect::<Vec<_>>(), [1, 2]);
    let answers =
        |cell: &serde_json::Value| cell["samples"].as_array().unwrap().len() as u64 + cell["wrong"].as_u64().unwrap();
    assert!(cells.iter().any(|cell| cell["unit"] == "ms" && answers(cell) >= 6), "{cells:#?}");
    let variables = user.tools_environment();
    assert!(variables.contains(&format!("HOME={}", user.home.display())), "{variables:?}");
    assert_eq!(names_in(&agents_folder(&user)), [""; 0]);
    assert_eq!(user.run("agents").stdout, "No agents.\n");
}

#[test]
fn kept_agents_go_on_until_each_is_deleted_by_name() {
    let user = User::new();
    user.run(&format!("{TWO} --keep")).folder();
    let agents = running(&user);
    assert_eq!(agents.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["bench-many-script-1", "bench-many-script-2"]);
    let files = names_in(&agents_folder(&user).join("bench-many-script-1"));
    assert!(["record.json", "config", "project"].iter().all(|name| files.iter().any(|file| file == name)), "{files:?}");

    user.run("agents delete ..").check_refusal("no agent is named");
    assert_eq!(user.run("agents delete bench-many-script-1").code, Some(0));
    assert!(!is_running(agents[0].1) && is_running(agents[1].1));
    assert_eq!(names_in(&agents_folder(&user)), ["bench-many-script-2"]);
}

#[test]
fn a_killed_run_leaves_its_agents_and_no_later_run_touches_them() {
    let user = User::new();
    let (killed, tool) = user.hang(TWO);
    killed.end_with(Signal::SIGKILL);
    let left = running(&user);
    assert_eq!(left.len(), 1);

    user.run(TWO).check_refusal("here already: bench-many-script-1. Delete each");
    user.run(&format!("{TWO} --prefix bench")).folder();
    user.run("single --quick --group edit --server gopls --subject link-code").folder();
    assert_eq!(running(&user), left);
    assert!(is_running(tool));

    user.run("agents delete bench-many-script-1");
    assert!(!is_running(tool) && !is_running(left[0].1));
}

#[test]
fn ctrl_c_deletes_the_agents() {
    let user = User::new();
    let (bench, tool) = user.hang(TWO);
    let agents = running(&user);
    assert_eq!(bench.end_with(Signal::SIGINT), Some(2));
    assert!(!is_running(tool) && !is_running(agents[0].1));
    assert_eq!(names_in(&agents_folder(&user)), [""; 0]);
}

#[test]
fn with_programs_it_runs_in_its_own_home_and_clears_what_a_killed_run_left_there() {
    let user = User::new();
    let words = format!("{TWO} --programs ../bin");
    let (killed, tool) = user.hang(&words);
    killed.end_with(Signal::SIGKILL);
    let left = running(&user);

    user.run(&words).folder();
    assert!(!is_running(tool) && !is_running(left[0].1));
    let variables = user.tools_environment();
    assert!(variables.contains(&format!("HOME={}", user.root.display())), "{variables:?}");
    assert!(!variables.iter().any(|variable| variable.contains("canary")), "{variables:?}");
    assert_eq!(names_in(&user.home), [""; 0]);
    assert_eq!(names_in(&user.root), ["results"]);
}

#[test]
fn bad_arguments_name_the_way_out() {
    let user = User::new();
    user.run("many --prefix ../up").check_refusal("cannot begin an agent's name");
    user.run("many --harness robot").check_refusal("choose from script");
    user.run("many --agents 0").check_refusal("1 or more");
    user.run("many --language go --server ty").check_refusal("not for that language");
}
