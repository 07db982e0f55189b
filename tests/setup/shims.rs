//! Programs behind a version manager's shims, with scripts in the place of the managers.

use serde_json::json;

use crate::support::{User, back_ends};

/// A manager's name, its shims, where it installs, and the user's own file by which it chooses.
const MANAGERS: [[&str; 4]; 3] = [
    ["mise", ".local/share/mise/shims", ".local/share/mise/installs", ".config/mise/config.toml"],
    ["asdf", ".asdf/shims", ".asdf/installs", ".tool-versions"],
    ["volta", ".volta/bin", ".volta/tools/image", ".volta/tools/user/platform.json"],
];

/// `lint` is a script for the interpreter `kit`. Both are behind shims, in two versions.
fn user([manager, shims, installs, choice]: [&str; 4]) -> User {
    let mut user = User::new(&format!(
        r#"
        //- a.txt
        //- ~/{choice}
        1
        //- ~/{shims}/lint -> {{home}}/path/{manager}
        //- ~/{shims}/kit -> {{home}}/path/{manager}
        //- ~/path/{manager}
        #!/bin/sh
        [ "$1" = which ] || exit 9
        echo "$HOME/{installs}/$(cat .tool-versions 2>/dev/null || cat "$HOME/{choice}")/bin/$2"
        "#
    ));
    for version in ["1", "2"] {
        user.write(&format!("~/{installs}/{version}/bin/lint"), "#!/usr/bin/env kit\n");
        user.write(&format!("~/{installs}/{version}/bin/kit"), format!("#!/bin/sh\necho a.txt:1:1: kit {version}\n"));
    }
    user.set("PATH", std::env::join_paths([user.path(&format!("~/{shims}")), "/usr/bin".into()]).unwrap());
    user.configure("deadline = '5m'\ncheckers.lint = { command = ['lint'], files = ['txt'] }");
    user
}

#[test]
fn the_version_that_the_manager_chooses_is_run_and_a_change_of_it_is_followed() {
    for (manager, back_end) in MANAGERS.into_iter().zip(back_ends().iter().cycle()) {
        let user = user(manager);
        let client = user.mcp(back_end);
        let says = || client.call("diagnostics", json!({})).unwrap().data["diagnostics"][0]["message"].clone();
        assert_eq!(says(), "kit 1", "{manager:?}");
        user.write(&format!("~/{}", manager[3]), "2");
        assert_eq!(says(), "kit 2", "{manager:?}");
    }
}

#[test]
fn a_project_chooses_a_version_but_no_path_and_never_sees_the_users_file() {
    for back_end in back_ends() {
        let user = user(MANAGERS[0]);
        user.write(".tool-versions", "2");
        user.run(&format!("diagnostics {back_end}")).says("kit 2");
        user.write(
            "~/.local/share/mise/installs/2/bin/kit",
            format!("#!/bin/sh\ncat {:?}", user.path("~/.config/mise/config.toml")),
        );
        user.run(&format!("diagnostics {back_end}")).exits(2).says("cat: ");

        user.write("~/private/bin/lint", "#!/bin/sh\n");
        user.write(".tool-versions", "../../../../private");
        user.run(&format!("diagnostics {back_end}")).exits(2).says("lint is a shim with no version installed");
    }
}
