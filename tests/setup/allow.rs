//! `allow`.

use std::fs;

use serde_json::json;

use crate::support::{TOOL, User, back_ends};

const FILE: &str = "~/.config/lnk-code/config.toml";

#[test]
fn an_allowed_path_becomes_readable_at_the_next_call_and_nothing_beside_it() {
    for back_end in back_ends() {
        let user = User::new("//- a.txt\n//- ~/kit it's/header\n//- ~/secret");
        let script = "cat \"../kit it's/header\" >&2 && ! cat ../secret";
        user.configure(format!("# Mine.\n[checkers.kit]\ncommand = ['sh', '-c', {script:?}]\nfiles = ['txt']\n"));
        let agent = user.mcp(&back_end);
        let is_complete = || agent.call("diagnostics", json!({})).unwrap().data["complete"] == true;
        assert!(!is_complete());
        user.finish(user.command(TOOL).args(["allow", "../kit it's"])).exits(0).says("can now read");
        assert!(is_complete());
        assert!(fs::read_to_string(user.path(FILE)).unwrap().contains("# Mine.\n[checkers.kit]"));
    }
}

#[test]
fn it_makes_the_file_adds_a_path_once_and_refuses_the_home_folder() {
    let user = User::new("//- ~/kit/header\n//- home -> ..");
    user.run("allow ~/kit").exits(0);
    user.run("allow ../kit/").exits(0).says("already");
    for wide in ["/", "..", "home"] {
        user.run(&format!("allow {wide}")).exits(2).says("all your files");
    }
    user.run("allow ../missing").exits(2).says("No such file");
    user.run("allow ~/kit --config /dev/null").exits(2).says("not a regular file");
    assert_eq!(fs::read_to_string(user.path(FILE)).unwrap(), format!("read = [{:?}]\n", user.path("~/kit")));

    user.configure("read = [");
    user.run("allow ~/kit").exits(2).says("not valid TOML");
    assert_eq!(fs::read_to_string(user.path(FILE)).unwrap(), "read = [");
}
