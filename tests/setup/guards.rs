//! Each guard of the built-in sandbox. Every canary is the test's own, and is shown to be reached with no sandbox.

use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use crate::support::{TOOL, User, back_ends, everywhere};

const FILES: &str = "
    //- ~/secret
    canary
    //- ~/.cargo/credentials.toml
    canary
    //- ~/sibling/notes
    canary
    //- source
    text
    //- link -> ../secret
";

/// The script must print `canary` with no sandbox, and must run but not print it in one.
#[track_caller]
fn check_hidden(user: &User, back_end: &str, script: &str) {
    let script = format!("echo started; {script}");
    user.confined("--sandbox none", &script).says("canary");
    let outcome = user.confined(back_end, &script);
    assert!(!outcome.says("started").stdout.contains("canary"), "`{script}` reached its canary");
}

#[test]
fn nothing_outside_the_project_can_be_read() {
    everywhere(
        || User::new(FILES),
        |user, back_end| {
            user.confined(back_end, "cat source").exits(0).says("text");
            for path in ["../secret", "../.cargo/credentials.toml", "../sibling/notes", "link"] {
                check_hidden(user, back_end, &format!("cat {path}"));
            }
        },
    );
}

#[test]
fn nothing_but_the_cache_and_a_scratch_folder_can_be_written() {
    let scripts = ["echo >> source", "truncate -s 0 source", "mv source other", "rm other", "mkdir new", "ln -s a b"];
    everywhere(
        || User::new(FILES),
        |user, back_end| {
            let before = user.snapshot();
            for script in scripts.into_iter().chain(["ln source $HOME/linked && echo >> $HOME/linked"]) {
                assert_ne!(user.confined(back_end, script).status, Some(0), "{script}");
            }
            user.confined(back_end, "echo > ../made; echo >> link; echo > $HOME/a && echo > $TMPDIR/a").exits(0);
            assert!(user.snapshot() == before && !user.path("~/made").exists());
            assert_eq!(std::fs::read_to_string(user.path("~/secret")).unwrap(), "canary\n");
            user.confined("--sandbox none", &scripts.join(" && ")).exits(0);
        },
    );
}

#[test]
fn no_listener_can_be_reached() {
    lnk_testkit::require_program("perl");
    everywhere(
        || User::new(FILES),
        |user, back_end| {
            let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
            for (protocol, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
                let port = address.unwrap().port();
                check_hidden(user, back_end, &format!("echo > /dev/{protocol}/127.0.0.1/{port} && echo canary"));
            }
            let _unix = UnixListener::bind(user.path("socket")).unwrap();
            let connect = r#"socket(S, AF_UNIX, SOCK_STREAM, 0) && connect(S, pack_sockaddr_un("socket"))"#;
            check_hidden(user, back_end, &format!("perl -MSocket -e 'print q(canary) if {connect}'"));
        },
    );
}

#[test]
fn no_variable_and_no_descriptor_is_inherited() {
    let user = || {
        let mut user = User::new(FILES);
        user.set("USERS_SECRET", "canary");
        user
    };
    everywhere(user, |user, back_end| {
        check_hidden(user, back_end, "env");
        // Outside bubblewrap the parent is the reaper, a copy of the tool.
        check_hidden(user, back_end, "cat /proc/$PPID/environ");
        let names = user.confined(back_end, "env -u PWD -u SHLVL -u _ | cut -d= -f1 | sort | xargs");
        assert_eq!(names.stdout, "HOME LANG PATH TMPDIR XDG_CACHE_HOME\n");

        let read = |flag| {
            let script = format!("{TOOL} sandbox run {flag} -- bash -c 'echo started; cat <&7' 7< ../secret");
            user.finish(user.command("bash").args(["-c", &script])).stdout
        };
        assert_eq!([read("--sandbox none"), read(back_end)], ["started\ncanary\n", "started\n"]);
    });
}

#[test]
fn root_keeps_no_capability() {
    everywhere(
        || User::new(FILES),
        |user, back_end| {
            let status = user.confined(back_end, "cat /proc/self/status");
            status.says("CapEff:\t0000000000000000").says("NoNewPrivs:\t1").says("Seccomp:\t2");
        },
    );
}

#[test]
fn a_grant_opens_that_path_in_that_way_and_no_more() {
    for back_end in back_ends() {
        let user = User::new(FILES);
        let read = format!("{back_end} --read ../sibling");
        user.confined(&read, "cat ../sibling/notes").exits(0).says("canary");
        user.confined(&read, "echo > ../sibling/new").exits(1);
        check_hidden(&user, &read, "cat ../secret");
        user.confined(&format!("{back_end} --write ../sibling"), "echo > ../sibling/new").exits(0);
        assert!(user.path("~/sibling/new").exists());
    }
}

#[test]
fn a_grant_that_cannot_be_honoured_is_refused() {
    let user = User::new(FILES);
    user.confined("--read ../missing", "true").exits(2).says("../missing").says("No such file");
}

#[test]
fn killing_the_tool_ends_a_descendant_that_left_its_session() {
    for back_end in back_ends() {
        let user = User::new(FILES);
        let script = r#"(setsid bash -c 'trap "" TERM HUP; echo ready; exec tail -f /dev/null' &); tail -f /dev/null"#;
        let mut command = user.command(TOOL);
        command.args(["sandbox", "run"]).args(back_end.split(' ')).args(["--", "bash", "-c", script]);
        let mut tool = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(tool.stdout.take().unwrap());
        assert_eq!(output.by_ref().lines().next().unwrap().unwrap(), "ready");
        tool.kill().unwrap();
        tool.wait().unwrap();
        // Every descendant holds the pipe, so it ends only when they all have.
        let (sender, ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(output.read_to_end(&mut Vec::new()).is_ok()));
        assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(true));
    }
}

#[test]
fn the_exit_status_is_the_commands() {
    for back_end in back_ends() {
        let user = User::new(FILES);
        assert_eq!(user.confined(&back_end, "echo why >&2; exit 7").exits(7).stderr, "why\n");
        user.confined(&back_end, "kill -KILL $$").exits(137);
        user.run(&format!("sandbox run {back_end} -- no-such-program")).exits(2).says("no-such-program was not found");
    }
}

#[test]
fn the_home_folder_and_those_above_it_are_refused() {
    let user = User::new("//- ~/shortcut -> .");
    for folder in [user.home.as_path(), &user.top, &user.path("~/shortcut"), "/".as_ref()] {
        for command in ["mcp", "diagnostics", "doctor"] {
            let outcome = user.finish(user.command(TOOL).args([command, "--files"]).arg(folder));
            outcome.exits(2).says("too wide for a workspace root").says("--files");
        }
        let outcome = user.finish(user.command(TOOL).current_dir(folder).args(["sandbox", "run", "--", "true"]));
        outcome.exits(2).says("too wide");
    }
}

#[test]
fn where_bubblewrap_cannot_run_landlock_does_and_a_forced_choice_is_refused() {
    // Inside a Landlock domain nothing can be mounted, as under Docker's or Ubuntu's defaults.
    let user = User::new(FILES);
    let nested = |words: &str| user.confined(&format!("--sandbox landlock --read {TOOL}"), &format!("{TOOL} {words}"));
    nested("doctor").says("Landlock (ABI");
    let fallen_back = nested("sandbox run -- echo ran");
    assert_eq!([&fallen_back.exits(0).stdout, &fallen_back.stderr], ["ran\n", ""]);
    let refused = nested("sandbox run --sandbox bubblewrap -- echo ran");
    assert_eq!(
        refused
            .exits(2)
            .says("bubblewrap: the sandbox could not be set up")
            .says("bwrap: ")
            .says("`--sandbox none`")
            .stdout,
        ""
    );
}
