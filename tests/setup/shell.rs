//! shellcheck runs only where the project runs it, and as the project does.

use crate::support::{User, errors};

const SCRIPTS: &str = "
    //- bin/quote.sh
    #!/bin/sh
    echo $1
    //- bin/enter.sh
    #!/bin/sh
    cd somewhere
    //- bin/other.sh
    #!/bin/zsh
    echo ${(U)1}
    //- prompt.fish
    set name (whoami)
    //- vendor/old.sh
    #!/bin/sh
    cd somewhere
";

#[test]
fn the_project_s_own_command_chooses_the_scripts_and_the_level() {
    lnk_testkit::require_program("shellcheck");
    let user = User::new(SCRIPTS).with_servers();
    user.write(".github/workflows/ci.yml", "# No shellcheck yet.\n");
    assert_eq!(user.run("diagnostics --json").exits(2).data()["total"], 0);

    user.write(".shellcheckrc", "");
    assert_eq!(errors(&user.run("diagnostics --json").data()), ["bin/enter.sh:2", "bin/quote.sh:2", "vendor/old.sh:2"]);
    user.run("diagnostics prompt.fish").exits(2).says("reads only sh");

    user.write(".github/workflows/ci.yml", "- run: shellcheck -S warning bin/*.sh\n");
    assert_eq!(errors(&user.run("diagnostics --json").data()), ["bin/enter.sh:2"]);
    user.write(
        ".github/workflows/ci.yml",
        "- uses: a/action-shellcheck@2\n  with: {severity: warning, ignore_paths: bin}",
    );
    assert_eq!(errors(&user.run("diagnostics --json").data()), ["vendor/old.sh:2"]);
}

#[test]
fn a_change_above_the_workspace_root_is_seen() {
    lnk_testkit::require_program("shellcheck");
    let user =
        User::new("//- .git/HEAD\n//- .shellcheckrc\ndisable=SC2086\n//- bin/a.sh\n#!/bin/sh\necho $1").with_servers();
    let client = user.mcp("--files bin");
    let ask = || errors(&client.call("diagnostics", serde_json::json!({})).unwrap().data);
    assert_eq!(ask(), [""; 0]);
    user.write(".shellcheckrc", "");
    assert_eq!(ask(), ["a.sh:2"]);
}

#[test]
fn a_project_that_uses_shellcheck_has_a_gap_without_it() {
    let user = User::new("//- .shellcheckrc\n//- a.sh\n#!/bin/sh\nif true").without_system_program("shellcheck");
    assert_eq!(user.run("diagnostics --json").exits(2).data()["gap_details"][0]["kind"], "install");
}
