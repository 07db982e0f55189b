//! The group `install`, and the user's own copy of the plugin.

use std::fs;

use nix::sys::signal::Signal;

use super::*;

const INSTALL: &str = "single --group install --harness codex";
const OTHER_RUN: &str = "single --quick --group edit --server gopls --subject link-code";

fn copies(user: &User) -> [PathBuf; 2] {
    ["lnk-link-code", "lnk-link-code.bench-aside"].map(|name| user.bin.join(name))
}

/// Whether the file is the link that the user had.
fn is_the_users(file: &Path) -> bool {
    file.read_link().is_ok_and(|target| target == fixture("stand-ins/lnk-link-code"))
}

#[test]
fn it_reports_time_disk_and_hosts_and_runs_no_harness() {
    offline(|user| {
        let registry = Mock::start(user, "honest");
        let outcome = Outcome::of(user.command("single --group install").env("NPM_CONFIG_REGISTRY", &registry.url));
        for name in ["claude-code", "codex", "openclaw", "link-code"] {
            let figures = ["time", "disk"].map(|metric| samples(&outcome, metric, name));
            assert!(figures.iter().all(|samples| samples.len() == 1 && samples[0] > 0.0), "{outcome:#?}");
        }
        let reached = ["claude-code", "codex", "openclaw"].map(|name| format!("installing {name}: 127.0.0.1 reached"));
        assert_eq!(hosts(&outcome), reached);
        assert!(outcome.stdout.contains("lnk-link-code released, as `cargo package` builds it"));
        assert!(harnesses(user).is_empty());

        let listing = fs::read_to_string(user.bin.join("while-installing")).unwrap();
        let copies_then: Vec<_> = listing.lines().filter(|name| name.starts_with("lnk-link-code")).collect();
        assert_eq!(copies_then, ["lnk-link-code.bench-aside"]);
        assert_eq!(copies(user).map(|file| is_the_users(&file)), [true, false]);

        user.run("report --page public.md");
        assert!(fs::read_to_string(outcome.folder().join("report.md")).unwrap().contains("127.0.0.1"));
        assert!(!fs::read_to_string(user.home.join("public.md")).unwrap().contains("127.0.0.1"));
    });
}

#[test]
fn the_users_copy_comes_back_after_ctrl_c_and_in_the_run_after_a_killed_one() {
    offline(|user| {
        assert_eq!(user.hang(INSTALL).0.end_with(Signal::SIGINT), Some(2));
        assert_eq!(copies(user).map(|file| is_the_users(&file)), [true, false]);

        user.hang(INSTALL).0.end_with(Signal::SIGKILL);
        assert_eq!(copies(user).map(|file| is_the_users(&file)), [false, true]);
        let next = user.run(OTHER_RUN);
        assert_eq!(next.results()["versions"]["link-code"], "lnk-link-code stand-in");
        assert_eq!(copies(user).map(|file| is_the_users(&file)), [true, false]);
    });
}

#[test]
fn neither_copy_is_overwritten_when_the_user_has_installed_another_meanwhile() {
    offline(|user| {
        let [file, aside] = copies(user);
        let (bench, _) = user.hang(INSTALL);
        fs::write(&file, "newer").unwrap();
        bench.end_with(Signal::SIGINT);

        let next = user.run(INSTALL);
        assert!(next.stderr.contains("was not put back, as another is there now"), "{next:#?}");
        assert!(next.stdout.contains("the released plugin could not be installed: cannot move"), "{next:#?}");
        assert!(is_the_users(&aside) && fs::read_to_string(file).unwrap() == "newer");
    });
}
