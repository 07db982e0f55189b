//! `many --harness`.

use std::fs;
use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream};

use nix::sys::signal::Signal;

use super::*;
use crate::support::{is_running, names_in};

const OLLAMA: &str = "127.0.0.1:11434";

fn agents_folder(user: &User) -> PathBuf {
    user.home.join(".local/state/lnk-bench/agents")
}

#[test]
fn each_agent_has_a_harness_and_a_configuration_of_its_own() {
    offline_with_link_code(|user| {
        let outcome = user.run("many --harness openclaw --agents 2 --edits 4 --keep");
        assert_eq!(outcome.code, Some(0), "{outcome:#?}");
        assert_eq!(samples(&outcome, "random edit", "link-code").len(), 4 + 2 * 4, "{outcome:#?}");
        assert_eq!(hosts(&outcome), ["running openclaw: telemetry.invalid refused"]);
        assert_eq!(names_in(&outcome.folder()), ["report-plots", "report.md", "results.json"]);
        assert_eq!(names_in(&user.root), ["results"]);

        let harnesses = harnesses(user);
        assert_eq!(harnesses.len(), 2);
        for (number, harness) in (1..).zip(harnesses) {
            let folder = agents_folder(user).join(format!("bench-many-openclaw-{number}"));
            let variables = &harness["environment"];
            for path in [&harness["program"], &variables["HOME"], &variables["OPENCLAW_CONFIG_PATH"]] {
                assert!(Path::new(path.as_str().unwrap()).starts_with(&folder), "{harness}");
            }
            let configuration = fs::read_to_string(folder.join("harness/openclaw.json")).unwrap();
            assert!(configuration.contains(OLLAMA) && !configuration.contains("canary"), "{configuration}");
        }
        check_absent("canary", user, &outcome);
    });
}

#[test]
fn a_busy_ollama_port_is_refused_and_left_alone() {
    offline(|user| {
        let ollama = TcpListener::bind(OLLAMA).unwrap();
        user.run("many --harness openclaw").check_refusal("stop Ollama first");
        ollama.set_nonblocking(true).unwrap();
        assert_eq!(ollama.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
        assert!(TcpStream::connect(OLLAMA).is_ok() && !user.root.exists() && !agents_folder(user).exists());
    });
}

#[test]
fn it_holds_ollamas_port_until_ctrl_c_which_deletes_the_agents() {
    offline(|user| {
        let (bench, harness) = user.hang("many --harness openclaw");
        assert_eq!(TcpListener::bind(OLLAMA).unwrap_err().kind(), ErrorKind::AddrInUse);
        // Here, the port that it holds. Where the harness is, the mock model and the proxy.
        for (process, count) in [("thread-self".to_owned(), 1), (harness.to_string(), 2)] {
            let sockets = fs::read_to_string(format!("/proc/{process}/net/tcp")).unwrap();
            let listening: Vec<_> = sockets.lines().filter(|socket| socket.contains(":0000 0A ")).collect();
            assert!(listening.len() == count && listening.iter().all(|it| it.contains(": 0100007F:")), "{sockets}");
        }
        assert_eq!(bench.end_with(Signal::SIGINT), Some(2));
        assert!(!is_running(harness) && TcpListener::bind(OLLAMA).is_ok());
        assert_eq!(names_in(&agents_folder(user)), [""; 0]);
        assert_eq!(names_in(&user.root), ["results"]);
    });
}

#[test]
fn a_killed_runs_harness_outlives_the_clearing_of_the_benchs_home() {
    offline(|user| {
        let (killed, harness) = user.hang("many --harness claude-code");
        killed.end_with(Signal::SIGKILL);
        user.run("many --harness codex").check_refusal("here already: bench-many-claude-code-1");
        user.run("single --quick --group edit --server gopls --subject link-code").folder();
        assert!(is_running(harness) && Path::new(harnesses(user)[0]["program"].as_str().unwrap()).exists());
        user.run("agents delete bench-many-claude-code-1");
        assert!(!is_running(harness));
    });
}

#[test]
fn with_programs_the_next_run_stops_a_killed_runs_harness() {
    offline(|user| {
        let (killed, harness) = user.hang("many --harness codex --programs ../bin");
        killed.end_with(Signal::SIGKILL);
        assert!(is_running(harness));
        user.run("many --agents 1 --edits 1 --programs ../bin").folder();
        assert!(!is_running(harness));
        assert_eq!(names_in(&user.home), [""; 0]);
    });
}
