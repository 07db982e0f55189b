//! The formats for CI, with a file name and a message that try to pass for workflow commands.

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::support::{Project, Server};

const FILE: &str = "a,b\n::stop-commands::x.py";

fn diagnostics(project: &Project, format: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lnk-link-code"));
    command.args(["diagnostics", "--no-service", "--format", format]).current_dir(&project.root).output().unwrap()
}

on_servers!(each_format_keeps_the_projects_text_as_text_and_a_gap_fails_the_job: ty);
fn each_format_keeps_the_projects_text_as_text_and_a_gap_fails_the_job(server: Server) {
    let project = project!(server, "//- ty.toml\n");
    assert!(Command::new("git").args(["init", "-q", ".."]).current_dir(&project.root).status().unwrap().success());
    project.write(FILE, "wrong: int = '100% ##[error]'\n");

    let github = diagnostics(&project, "github");
    let text = String::from_utf8(github.stdout).unwrap();
    let commands: Vec<&str> = text.lines().filter(|line| line.starts_with("::")).collect();
    let start = "::error file=shop/a%2Cb%0A%3A%3Astop-commands%3A%3Ax.py,line=1,endLine=1,col=14,";
    assert!(matches!(commands[..], [only] if only.starts_with(start) && only.contains("100%25")), "{text}");
    assert_eq!(github.status.code(), Some(1));

    let gitlab: Value = serde_json::from_slice(&diagnostics(&project, "gitlab").stdout).unwrap();
    assert_eq!(gitlab[0]["location"], json!({"path": format!("shop/{FILE}"), "lines": {"begin": 1}}));
    project.write(FILE, format!("\n{}", project.read(FILE)));
    let moved: Value = serde_json::from_slice(&diagnostics(&project, "gitlab").stdout).unwrap();
    assert_eq!((&moved[0]["fingerprint"], &moved[0]["severity"]), (&gitlab[0]["fingerprint"], &json!("major")));

    let sarif = String::from_utf8(diagnostics(&project, "sarif").stdout).unwrap();
    assert!(!sarif.contains("##["), "{sarif}");
    let run = &serde_json::from_str::<Value>(&sarif).unwrap()["runs"][0];
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "shop/a%2Cb%0A%3A%3Astop-commands%3A%3Ax.py");
    assert!(run["results"][0]["message"]["text"].as_str().unwrap().contains("##[error]"));

    fs::remove_file(project.root.join(FILE)).unwrap();
    for format in ["sarif", "github", "gitlab"] {
        let output = diagnostics(&project, format);
        let log = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(2) && log.contains("nothing was checked"), "{log}");
    }
}
