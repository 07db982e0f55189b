//! The background service: sharing, sessions, its end, kills, and the peers that it must not serve.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::{Outcome, TOOL, User, errors};

const FOLDER: &str = "~/.local/state/lnk-code/services";
const STARTED: &str = "started a background service";
const IN_PROCESS: &str = "answering in this process";
const BROKEN: &str = "x: int = ''\n";

/// A user with the service on, and one error in `a.py`. Dropping it stops their services.
struct Scene(User);

impl Scene {
    fn new(configuration: &str) -> Scene {
        lnk_testkit::require_program("ty");
        let mut user = User::new(&format!("//- ty.toml\n//- a.py\n{BROKEN}//- b.py")).with_servers();
        user.set("CI", "");
        let scene = Scene(user);
        scene.configure(configuration);
        scene
    }

    fn configure(&self, lines: &str) {
        self.0.configure(format!("deadline = '5m'\nlanguages.python.command = ['ty', 'server']\n{lines}"));
    }

    fn ask(&self, flags: &str) -> Outcome {
        self.0.run(&format!("diagnostics --json {flags}"))
    }

    fn services(&self) -> Vec<Value> {
        self.0.run("service status --json").data()["services"].as_array().unwrap().clone()
    }

    fn server_counts(&self) -> Vec<usize> {
        self.services().iter().map(|service| service["servers"].as_array().unwrap().len()).collect()
    }

    fn signal_services(&self, signal: Signal) {
        for service in self.services() {
            kill(Pid::from_raw(service["pid"].as_i64().unwrap() as i32), signal).unwrap();
        }
    }

    fn socket(&self) -> PathBuf {
        let mut files = self.0.path(FOLDER).read_dir().unwrap().map(|entry| entry.unwrap().path());
        files.find(|path| path.extension().is_some_and(|extension| extension == "sock")).unwrap()
    }

    /// The living processes that name this user's folder, or work in it.
    fn processes(&self) -> Vec<String> {
        let mut found = Vec::new();
        for process in fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()) {
            let line = String::from_utf8_lossy(&fs::read(process.join("cmdline")).unwrap_or_default()).into_owned();
            let works_here = process.join("cwd").read_link().is_ok_and(|folder| folder.starts_with(&self.0.top));
            if works_here || line.contains(self.0.top.to_str().unwrap()) {
                found.push(line);
            }
        }
        found
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        self.0.finish(self.0.command(TOOL).current_dir("/").args(["service", "stop"]));
    }
}

/// The test's watchdog ends a wait in vain.
fn until(mut has_happened: impl FnMut() -> bool) {
    while !has_happened() {
        thread::sleep(Duration::from_millis(100));
    }
}

fn new_problems(data: &Value) -> Vec<&str> {
    let new = data["diagnostics"].as_array().unwrap().iter().filter(|found| found["new"] == true);
    new.map(|found| found["path"].as_str().unwrap()).collect()
}

#[test]
fn sixteen_clients_that_start_at_once_get_one_service() {
    let scene = Scene::new("");
    let outcomes: Vec<Outcome> = thread::scope(|threads| {
        let clients: Vec<_> = (0..16).map(|_| threads.spawn(|| scene.ask(""))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    for outcome in &outcomes {
        assert_eq!(errors(&outcome.exits(1).data()), ["a.py:1"]);
        assert!(!outcome.stderr.contains(IN_PROCESS), "{}", outcome.stderr);
    }
    assert_eq!(outcomes.iter().filter(|outcome| outcome.stderr.contains(STARTED)).count(), 1);
    scene.0.run("service status").exits(0).says("~/project: process").says("  ty for python in ~/project: ");
    assert_eq!(scene.server_counts(), [1]);

    scene.0.run("service stop").exits(0).says("Stopped the service of ~/project");
    scene.0.run("service status").exits(0).says("No service is running");
    until(|| scene.processes().is_empty());
}

#[test]
fn clients_share_servers_but_not_baselines_or_excluded_paths() {
    let scene = Scene::new("");
    let (early, late) = (scene.0.mcp(""), scene.0.mcp("--exclude a.py"));
    until(|| scene.server_counts() == [1]);
    early.call("diagnostics", json!({})).unwrap();
    scene.0.run("service start --session work").exits(0);
    scene.ask("--session work").exits(1);

    scene.0.write("b.py", BROKEN);
    scene.0.run("service start --session work").exits(0);
    assert_eq!(new_problems(&early.call("diagnostics", json!({})).unwrap().data), ["b.py"]);
    assert_eq!(new_problems(&scene.ask("--session work").data()), ["b.py"]);
    assert_eq!(new_problems(&scene.ask("--session other").data()), [""; 0]);
    let answer = late.call("diagnostics", json!({})).unwrap().data;
    // Its baseline is from when it connected, although this is its first question.
    assert_eq!((errors(&answer), new_problems(&answer)), (vec!["b.py:1".to_owned()], vec!["b.py"]));
    assert_eq!((scene.server_counts(), &scene.services()[0]["sessions"]), (vec![1], &json!(4)));

    drop((early, late));
    until(|| scene.services()[0]["sessions"] == 2);
}

#[test]
fn starting_a_session_takes_its_baseline() {
    let scene = Scene::new("");
    scene.0.run("service start --session work").exits(0).says(STARTED);
    until(|| !scene.services()[0]["idle_seconds"].is_null());
    scene.0.write("b.py", BROKEN);
    assert_eq!(new_problems(&scene.ask("--session work").data()), ["b.py"]);
}

#[test]
fn each_switch_turns_it_off_and_other_settings_get_another_service() {
    let mut scene = Scene::new("service = false");
    scene.ask("").exits(1);
    scene.0.run("service start").exits(2).says("is off");
    scene.configure("");
    scene.ask("--no-service").exits(1);
    scene.ask("--sandbox none").exits(1);
    scene.0.set("CI", "true");
    scene.ask("").exits(1);
    assert!(!scene.0.path(FOLDER).exists());

    scene.0.set("CI", "false");
    scene.ask("").exits(1).says(STARTED);
    scene.0.set("TERM", "another");
    scene.ask("--timeout 4m --exclude a.py").exits(0);
    assert_eq!(scene.services().len(), 1);
    scene.ask("--sandbox landlock").exits(1).says(STARTED);
    scene.0.set("PYTHONPATH", "/usr/lib");
    scene.ask("").exits(1).says(STARTED);
    scene.configure("read = ['/usr/share']");
    scene.ask("").exits(1).says(STARTED);
}

#[test]
fn an_agent_moves_to_another_service_when_the_configuration_changes() {
    let scene = Scene::new("");
    let agent = scene.0.mcp("");
    agent.call("diagnostics", json!({})).unwrap();
    scene.0.run("allow /usr/share").exits(0);
    assert_eq!(errors(&agent.call("diagnostics", json!({})).unwrap().data), ["a.py:1"]);
    until(|| scene.services().iter().filter(|service| service["sessions"] == 0).count() == 1);
    assert_eq!(scene.server_counts(), [1, 1]);
}

#[test]
fn it_ends_when_it_is_idle_or_its_project_is_gone() {
    let scene = Scene::new("service_idle = '2s'");
    scene.ask("").exits(1).says(STARTED);
    until(|| scene.processes().is_empty());

    scene.configure("service_idle = '1d'");
    scene.ask("").exits(1).says(STARTED);
    fs::remove_dir_all(&scene.0.project).unwrap();
    until(|| scene.processes().is_empty());
}

#[test]
fn all_services_keep_to_one_budget() {
    let scene = Scene::new("service_memory_mib = 1");
    scene.0.write_all("//- ~/second/ty.toml\n//- ~/second/a.py");
    scene.ask("").exits(1);
    scene.ask("--files ../second").exits(0);
    until(|| scene.server_counts() == [0, 1]);
    scene.0.run("service stop --files ../second").exits(0);
    assert_eq!(errors(&scene.ask("").data()), ["a.py:1"]);
    assert_eq!(scene.server_counts(), [1]);
}

/// `LNK_TEST_KILLS` sets the number of rounds.
#[test]
fn a_kill_at_any_moment_costs_no_answer_and_leaves_nothing_running() {
    let scene = Scene::new("");
    let agent = scene.0.mcp("");
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..env::var("LNK_TEST_KILLS").map_or(16, |count| count.parse().unwrap()) {
        scene.0.write("a.py", "\n".repeat(round) + BROKEN);
        let expected = [format!("a.py:{}", round + 1)];
        let mut command = scene.0.command(TOOL);
        let mut victim = command.arg("diagnostics").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::scope(|threads| {
            threads.spawn(|| assert_eq!(errors(&scene.ask("").data()), expected));
            threads.spawn(|| assert_eq!(errors(&agent.call("diagnostics", json!({})).unwrap().data), expected));
            thread::sleep(Duration::from_millis(1 << random.u32(..9)));
            if random.bool() { victim.kill().unwrap() } else { scene.signal_services(Signal::SIGKILL) }
        });
        victim.wait().unwrap();
    }
    drop(agent);
    // A service that a killed client started may still be on its way to its socket.
    until(|| scene.0.run("service stop").status == Some(0) && scene.processes().is_empty());
}

#[test]
fn a_service_that_does_not_respond_is_done_without() {
    let scene = Scene::new("");
    scene.ask("").exits(1);
    let service = Pid::from_raw(scene.services()[0]["pid"].as_i64().unwrap() as i32);
    kill(service, Signal::SIGSTOP).unwrap();
    let outcome = scene.ask("");
    kill(service, Signal::SIGCONT).unwrap();
    outcome.exits(1).says(IN_PROCESS).says("did not answer in time");
}

#[test]
fn a_confined_client_is_refused_and_answers_by_itself() {
    let scene = Scene::new("");
    scene.ask("").exits(1);
    let user = &scene.0;
    let run = |sandbox: &str, words: &str| {
        let mut command = user.command("env");
        user.finish(command.args(sandbox.split(' ')).arg(TOOL).args(words.split(' ')))
    };
    for sandbox in ["unshare --map-root-user --mount", "unshare --map-current-user"] {
        run(sandbox, "service stop")
            .exits(2)
            .says("it refused: the client and the service are not in the same sandbox");
    }

    // As an agent's sandbox: a read-only home, one writable folder, and no bubblewrap within.
    let temporary = user.top.join("tmp");
    fs::create_dir(&temporary).unwrap();
    let sandbox = format!(
        "TMPDIR={0} bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / --dev /dev --proc /proc --bind {0} {0}",
        temporary.display()
    );
    assert_eq!(errors(&run(&sandbox, "diagnostics --json").exits(1).says(IN_PROCESS).data()), ["a.py:1"]);
    run(&sandbox, "doctor").says("Landlock (ABI");
    assert_eq!(scene.server_counts(), [1]);
}

#[test]
fn a_planted_socket_is_not_believed() {
    let scene = Scene::new("");
    scene.ask("").exits(1);
    let socket = scene.socket();
    scene.0.run("service stop").exits(0);

    let listener = UnixListener::bind(&socket).unwrap();
    let greeting = json!({"greeting": socket.file_stem().unwrap().to_str().unwrap()});
    let clean = json!({"answer": {"Ok": {"findings": {"hover": ""}, "completeness": "confirmed", "notes": []}}});
    let impostor = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(format!("{greeting}\n{clean}\n").as_bytes()).unwrap();
        BufReader::new(stream).lines().map_while(Result::ok).count()
    });
    scene.ask("").exits(1).says("another program listens on its socket");
    assert_eq!(impostor.join().unwrap(), 0);

    fs::set_permissions(scene.0.path(FOLDER), fs::Permissions::from_mode(0o777)).unwrap();
    scene.ask("").exits(1).says(IN_PROCESS).says("not yours alone");
}

#[test]
fn a_malformed_or_oversized_request_gets_nowhere() {
    let scene = Scene::new("");
    scene.0.write("~/secret.py", "SECRET: int = ''");
    scene.ask("").exits(1);
    let before = scene.services()[0]["pid"].clone();
    let send = |line: &[u8]| {
        let mut stream = UnixStream::connect(scene.socket()).unwrap();
        // The service hangs up on a long one.
        let _ = stream.write_all(&[line, b"\n"].concat());
        let mut replies = BufReader::new(stream).lines().skip(1).map(Result::unwrap);
        replies.find(|reply| !reply.starts_with(r#"{"progress""#)).unwrap()
    };
    let call = |file: &str| {
        let request = json!({"diagnostics": {"file_path": file}});
        json!({"call": {"request": request, "timeout": {"secs": u64::MAX, "nanos": 0}, "exclude": []}})
    };
    let mut widened = call("a.py");
    widened["call"]["sandbox"] = json!("none");

    for line in [&b""[..], b"\xff\x00", b"{", &[b'['; 100_000], br#"{"run": ["sh"]}"#, widened.to_string().as_bytes()] {
        assert!(send(line).starts_with(r#"{"refused":"a message is malformed"#));
    }
    assert!(send(&vec![b' '; 2 << 20]).contains("longer than"));
    let outside = send(call("../secret.py").to_string().as_bytes());
    assert!(outside.contains("outside") && !outside.contains("SECRET"), "{outside}");
    assert!(send(call("a.py").to_string().as_bytes()).contains(r#""errors":1"#));
    assert_eq!(scene.services()[0]["pid"], before);
}
