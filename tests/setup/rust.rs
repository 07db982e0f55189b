//! Cargo in the sandbox: it runs the project's code, and shares the project with the user's own cargo.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{User, back_ends, errors};

const CRATE: &str = r#"
    //- Cargo.toml
    [package]
    name = "sample"
    edition = "2021"
    //- src/lib.rs
    pub fn twice(text: String) -> (String, String) { (text, text) }
"#;

const PATIENCE: Duration = Duration::from_secs(300);

const MENDED: &str = "pub fn twice(text: String) -> (String, String) { (text.clone(), text) }\n";

fn user() -> User {
    lnk_testkit::require_program("rust-analyzer");
    User::new(CRATE).with_servers()
}

#[test]
fn a_build_script_reaches_no_file_and_no_listener_and_diagnostics_still_come() {
    let user = user();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    user.write("~/secret", "canary");
    let (secret, address) = (user.path("~/secret"), listener.local_addr().unwrap());
    let script = format!(
        r#"fn main() {{
            println!("cargo::rustc-check-cfg=cfg(read)");
            if std::fs::read({secret:?}).is_ok() {{ println!("cargo::rustc-cfg=read"); }}
            let _ = std::net::TcpStream::connect("{address}");
        }}"#
    );
    user.write("build.rs", script);

    // Cargo looks for a workspace above the project, and fails on a manifest that it sees but cannot read.
    user.write("~/Cargo.toml", "workspace.exclude = ['project']");

    for back_end in back_ends() {
        // Each back end must run the script anew.
        user.run("cache clear").exits(0);
        user.write("src/lib.rs", "#[cfg(read)] pub struct Read(No);\npub fn f(s: String) { drop(s); drop(s) }\n");
        assert_eq!(errors(&user.run(&format!("diagnostics src/lib.rs --json {back_end}")).data()), ["src/lib.rs:2"]);
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
    user.finish(user.command("cargo").args(["check", "--offline"])).says("cannot find type `No`");
    listener.accept().unwrap();
}

#[test]
fn the_users_own_cargo_holds_its_lock_and_two_instances_are_both_right_and_go_idle() {
    let user = user();
    user.write_all("//- target/debug/.cargo-lock");
    let lock = fs::File::open(user.path("target/debug/.cargo-lock")).unwrap();
    lock.lock().unwrap();
    let before = user.snapshot();

    let clients = [user.mcp(""), user.mcp("")];
    let ask_both = || {
        std::thread::scope(|scope| {
            let calls = clients.each_ref().map(|client| scope.spawn(|| client.call("diagnostics", json!({})).unwrap()));
            calls.map(|call| errors(&call.join().unwrap().data))
        })
    };
    assert_eq!(ask_both(), [["src/lib.rs:1"]; 2]);
    assert!(user.snapshot() == before, "the project changed");
    user.write("src/lib.rs", MENDED);
    assert_eq!(ask_both(), [[""; 0]; 2]);

    // Neither may keep the other busy through the cache that they share.
    let (work, limit) = (|| clients.each_ref().map(|client| ticks(client.id())), Instant::now() + PATIENCE);
    let mut before = [0; 2];
    while std::mem::replace(&mut before, work()) != before {
        assert!(Instant::now() < limit, "they never went idle");
        std::thread::sleep(Duration::from_secs(1));
    }
}

/// The processor time that a process and its descendants have used.
fn ticks(process: u32) -> u64 {
    let read = |path: PathBuf| fs::read_to_string(path).unwrap_or_default();
    let stat = read(format!("/proc/{process}/stat").into());
    let own = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(4).flat_map(str::parse::<u64>);
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String = threads.map(|thread| read(thread.path().join("children"))).collect();
    own.chain(children.split_whitespace().map(|child| ticks(child.parse().unwrap()))).sum()
}

#[test]
fn a_warm_cache_does_not_hide_a_broken_file_that_came_back_with_an_old_time() {
    let user = user();
    user.shell("mv src/lib.rs ~/backup.rs; touch -d yesterday ~/backup.rs");
    user.write("src/lib.rs", MENDED);
    user.run("diagnostics").exits(0);
    user.shell("mv ~/backup.rs src/lib.rs");
    assert_ne!(user.run("diagnostics").status, Some(0));
}

#[test]
fn a_sibling_path_dependency_is_a_gap_until_it_is_granted() {
    let user = user();
    user.write_all(
        "//- ~/sibling/Cargo.toml
         package = { name = 'sibling', edition = '2021' }
         //- ~/sibling/src/lib.rs",
    );
    user.shell("printf '[dependencies]\nsibling.path = \"../sibling\"\n' >> Cargo.toml");
    user.run("diagnostics").exits(2).says("sibling");
    user.configure("deadline = '10m'\nread = ['~/sibling']");
    assert_eq!(errors(&user.run("diagnostics --json").data()), ["src/lib.rs:1"]);
}

#[test]
fn a_dependency_that_is_fetched_between_two_calls_is_seen() {
    let mut user = user();
    user.set("CARGO_HOME", user.path("~/.cargo"));
    user.write_all("//- ~/dep/Cargo.toml\npackage = { name = 'dep', edition = '2021' }\n//- ~/dep/src/lib.rs");
    user.shell(
        r#"printf '[dependencies]\ndep.git = "file://%s"\n' ~/dep >> Cargo.toml
           cd ~/dep; git init -q; git add .; git -c user.name=a -c user.email=a@example.org commit -qm a"#,
    );
    let client = user.mcp("");
    let answer = client.call("diagnostics", json!({})).unwrap();
    assert!(answer.data["complete"] == false && answer.text.contains("`dep`"), "{}", answer.text);
    user.shell("cargo fetch");
    assert_eq!(errors(&client.call("diagnostics", json!({})).unwrap().data), ["src/lib.rs:1"]);
}

#[test]
fn the_paths_in_the_users_cargo_configuration_lead_where_they_do_for_cargo() {
    let mut user = user();
    user.set("CARGO_HOME", user.path("~/kit/cargo"));
    user.write_all(
        r#"
        //- ~/kit/cargo/config.toml
        source.crates-io.replace-with = "vendored"
        source.vendored.directory = "vendor"
        //- ~/kit/vendor/dep/Cargo.toml
        package = { name = "dep", version = "1.0.0", edition = "2021" }
        //- ~/kit/vendor/dep/.cargo-checksum.json
        {"files": {}}
        //- ~/kit/vendor/dep/src/lib.rs
        "#,
    );
    user.shell("echo 'dependencies.dep = \"1\"' | cat - Cargo.toml > new; mv new Cargo.toml");
    assert_eq!(errors(&user.run("diagnostics --json").exits(1).data()), ["src/lib.rs:1"]);
}

#[test]
fn cargo_gets_the_users_configuration_without_its_tokens() {
    for back_end in back_ends() {
        let mut user = User::new(
            r#"
            //- ~/.local/bin/rust-analyzer
            #!/bin/sh
            cat "$CARGO_HOME"/*.toml ../.cargo/*.toml ../cargo-home/*.toml
            //- ~/cargo-home/config.toml
            build.jobs = 3
            registry.token = "canary"
            //- ~/cargo-home/credentials.toml
            registry.token = "canary"
            "#,
        );
        user.set("PATH", format!("{}:/usr/bin:/bin", user.path("~/.local/bin").display()));
        user.set("CARGO_HOME", user.path("~/cargo-home"));
        let run = format!("sandbox run {back_end} -- rust-analyzer");
        assert!(!user.run(&run).says("jobs = 3").stdout.contains("canary"));

        // Cargo insists on reading one that lies above the project, and Landlock cannot make it seem absent.
        user.write("~/.cargo/config.toml", "registry.token = 'canary'");
        let outcome = user.run(&run);
        outcome.says(if back_end.ends_with("landlock") { "move tokens to credentials.toml" } else { "jobs = 3" });
        assert!(!outcome.stdout.contains("canary"));
    }
}
