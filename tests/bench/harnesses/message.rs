//! The group `message`, the mock model's log, and the run's certificates.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use nix::sys::signal::Signal;

use super::*;
use crate::support::{is_running, names_in};

const MESSAGE: &str = "single --group message --subject link-code";
/// The bare client is no MCP server, so this runs the harness with no tool.
const BARE: &str = "single --group message --subject floor --harness claude-code";

#[track_caller]
fn check_measured(outcome: &Outcome, harnesses: usize) {
    assert_eq!(outcome.code, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(samples(outcome, "a turn that edits", "link-code").len(), 10 * harnesses, "{}", outcome.stdout);
    let whole = samples(outcome, "answers that reached", "link-code");
    assert!(whole.len() == 13 * harnesses && whole.iter().any(|&bytes| bytes > 30_000.0), "{whole:?}");
    let [bare, after] = ["no tool", "link-code"].map(|subject| samples(outcome, "prompt after", subject));
    assert!(bare.len() == harnesses && bare.iter().zip(after).all(|(bare, after)| after > bare + 2000.0));
}

#[test]
fn the_mock_model_plays_both_providers_and_nothing_else_is_reached() {
    offline_with_link_code(|user| {
        let mut command = user.command(&format!("{MESSAGE} --harness claude-code --harness codex"));
        let outcome = Outcome::of(command.env("ANTHROPIC_API_KEY", KEY));
        check_measured(&outcome, 2);
        assert_eq!(
            hosts(&outcome),
            [
                "running claude-code: api.anthropic.com played by the stand-in",
                "running claude-code: telemetry.invalid refused",
                "running codex: api.openai.com played by the stand-in",
                "running codex: telemetry.invalid refused",
            ]
        );
        let versions = &outcome.results()["versions"];
        assert!(versions["codex"].is_string() && versions["codex adapter"].is_string(), "{versions}");

        let (harnesses, ours) = (harnesses(user), fs::read_link("/proc/thread-self/ns/net").unwrap());
        assert_eq!(harnesses.len(), 4);
        for harness in harnesses {
            assert!(harness["interfaces"] == serde_json::json!(["lo"]) && harness["network"] != ours.to_str().unwrap());
            assert!(Path::new(harness["program"].as_str().unwrap()).starts_with(&user.root), "{harness}");
            assert_eq!(harness["environment"]["HOME"], user.root.to_str().unwrap());
        }
        ["canary", KEY].iter().for_each(|secret| check_absent(secret, user, &outcome));

        let log = outcome.folder().join("stand-in.jsonl");
        // For each harness: 1 prompt with no tool, and with ours 2 to load, 11 turns of 3 and 2 turns of 2.
        assert_eq!(lines(&log).len(), 2 * 40);
        assert!(!fs::read_to_string(log).unwrap().contains("made-up-"));
        assert!(outcome.stdout.contains("read it before you publish it"));
        assert_eq!(names_in(&outcome.folder()), ["report-plots", "report.md", "results.json", "stand-in.jsonl"]);
        assert_eq!(names_in(&user.root), ["results"]);
    });
}

#[test]
fn without_root_it_names_the_local_model_which_works() {
    offline_with_link_code(|user| {
        let words = format!("{MESSAGE} --harness openclaw");
        without_root(user, &words).check_refusal("run as root, or pass --model-via local");
        let outcome = without_root(user, &format!("{words} --model-via local"));
        check_measured(&outcome, 1);
        assert_eq!(hosts(&outcome), ["running openclaw: telemetry.invalid refused"]);
        assert!(outcome.results()["harnesses_sealed"] == false && outcome.stdout.contains("not held to it"));
    });
}

#[test]
fn go_stays_offline_and_in_its_hidden_folder_under_a_harness_that_drops_its_variables() {
    offline_with_link_code(|user| {
        check_measured(&user.run(&format!("{MESSAGE} --harness openclaw --model-via local")), 1);
        let settings = fs::read_to_string(user.bin.join("go-settings")).unwrap();
        assert_eq!(settings, format!("{}\noff\n", user.root.join(".go").display()));
        assert_eq!(names_in(&user.root), ["results"]);
    });
}

#[test]
fn an_answer_that_the_harness_cuts_is_wrong() {
    offline_with_link_code(|user| {
        fs::write(user.bin.join("cut"), "20000").unwrap();
        let outcome = user.run(&format!("{MESSAGE} --harness codex --model-via local"));
        assert_eq!(outcome.code, Some(1), "{outcome:#?}");
        assert_eq!(cells(&outcome, "answers that reached", "link-code")[0]["wrong"], 1);
    });
}

#[test]
fn a_prompt_that_lacks_the_schemas_is_not_counted() {
    offline_with_link_code(|user| {
        fs::write(user.bin.join("no-schemas"), "yes").unwrap();
        let outcome = user.run(&format!("{MESSAGE} --harness claude-code --model-via local"));
        assert!(outcome.stdout.contains("did not reach the model"), "{outcome:#?}");
        assert_eq!(samples(&outcome, "prompt after", "link-code"), [0.0; 0]);
    });
}

#[test]
fn only_the_runs_own_programs_trust_its_authority_and_its_keys_go_at_the_end() {
    offline(|user| {
        let machines = fs::read(CERTIFICATES).unwrap();
        let (bench, harness) = user.hang(BARE);
        let run = user.root.join("results").join(&names_in(&user.root.join("results"))[0]);
        let (pki, authority) = (run.join("pki"), fs::read(run.join("pki/authority.pem")).unwrap());

        assert!(fs::read(CERTIFICATES).unwrap() == machines);
        assert!(
            !fs::read_to_string("/proc/self/mountinfo").unwrap().contains(run.file_name().unwrap().to_str().unwrap())
        );
        let seen = fs::read(format!("/proc/{harness}/root{CERTIFICATES}")).unwrap();
        assert!(seen.starts_with(&machines) && seen.ends_with(&authority));

        let mode = |name: &str| pki.join(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!([".", "authority.key", "provider.key"].map(mode), [0o700, 0o600, 0o600]);
        let is_valid_in = |hours: u32| {
            let mut openssl = Command::new("openssl");
            openssl.args(["x509", "-in", "authority.pem", "-checkend", &(hours * 3600).to_string()]);
            openssl.current_dir(&pki).output().unwrap().status.success()
        };
        assert_eq!([47, 49].map(is_valid_in), [true, false]);

        assert_eq!(bench.end_with(Signal::SIGINT), Some(2));
        assert!(!pki.exists() && !is_running(harness) && fs::read(CERTIFICATES).unwrap() == machines);
    });
}

#[test]
fn the_variable_of_the_second_start_does_not_stand_for_a_namespace() {
    // In a namespace of its own, so that even a failure of this test changes nothing for the machine.
    offline(|user| {
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-c", &format!("\"$0\" {BARE}; exit $?")]).arg(user.bin.join("lnk-bench"));
        command.env("LNK_BENCH_OUTER_MOUNTS", "mnt:[1]").env("LNK_BENCH_ROOT", &user.root).env("PATH", "/usr/bin:/bin");
        Outcome::of(&mut command).check_refusal("unset it");
    });
}

#[test]
fn prompts_go_to_anthropic_only_to_be_counted_and_only_on_request() {
    offline(|user| {
        let (mock, words) = (Mock::start(user, "honest"), format!("{BARE} --harness codex"));
        let in_bytes = Outcome::of(&mut mock.command(user, &words));
        assert!(samples(&in_bytes, "prompt before", "no tool").len() == 2 && mock.requests().is_empty());

        let counted = Outcome::of(&mut mock.command(user, &format!("{words} --count-tokens")));
        assert_eq!(samples(&counted, "tokens", "no tool"), [1234.0; 4], "{counted:#?}");
        assert!(hosts(&counted).contains(&"counting tokens: api.anthropic.com reached".into()));
        for request in mock.requests() {
            assert!(request["path"] == "/v1/messages/count_tokens" && request["key"] == KEY, "{request}");
            assert!(request["body"]["max_tokens"].is_null() && request["body"].to_string().contains("Check this"));
        }
        check_absent(KEY, user, &counted);
    });
}

#[test]
fn bad_arguments_name_the_way_out() {
    offline(|user| {
        user.run("single --group message --count-tokens").check_refusal("set ANTHROPIC_API_KEY");
        user.run("single --group message --model-via cloud").check_refusal("choose from provider, local");
        user.run("single --group message --quick").check_refusal("--quick installs nothing");
        user.run("single --group edit --model-via local").check_refusal("add --group message");
        user.run("single --group edit --harness codex").check_refusal("--harness is for the groups");
        user.run("single --harness robot").check_refusal("choose from claude-code, codex, openclaw");
    });
}
