//! Renames and quick fixes: what is refused, and what is moved.

use std::os::unix::fs::symlink;
use std::process::Command;

use lnk_code_core::{ErrorKind, Target};

use crate::support::{Server, confirmed, options};

on_servers!(a_package_is_renamed_with_its_folder_from_inside_a_repository: gopls);
fn a_package_is_renamed_with_its_folder_from_inside_a_repository(server: Server) {
    let project = project!(
        server,
        r#"
        //- sums/sums.go
        package sums
        func Twice() {}
        //- sums/notes.txt
        Kept.
        //- main.go
        package main
        import "example.com/shop/sums"
        func main() { sums.Twice() }
        "#
    );
    project.write("sums/logo.png", b"\x89PNG\0");
    assert!(Command::new("git").args(["init", "-q", ".."]).current_dir(&project.root).status().unwrap().success());
    let target = Target::symbol_on_line("sums", "sums/sums.go", 1);
    project.apply(&confirmed(project.workspace().rename(&target, "totals", &options())).diff);
    assert_eq!(project.read("totals/sums.go"), "package totals\nfunc Twice() {}\n");
    assert_eq!(project.read("totals/notes.txt"), "Kept.\n");
    assert_eq!(std::fs::read(project.root.join("totals/logo.png")).unwrap(), b"\x89PNG\0");
    assert_eq!(project.errors(), "");
}

on_servers!(a_rename_that_reaches_outside_is_refused_whole: tsc);
fn a_rename_that_reaches_outside_is_refused_whole(server: Server) {
    let project = project!(
        server,
        r#"
        //- tsconfig.json
        {"compilerOptions": {"lib": ["es5"]}}
        //- a.ts
        export function twice() {}
        "#
    );
    project.write("../common/b.ts", "import { twice } from \"../shop/a\";\ntwice();\n");
    symlink("../common/b.ts", project.root.join("b.ts")).unwrap();
    let sandbox = lnk_code_core::Sandbox::built_in().read(project.root.with_file_name("common"));
    let workspace = project.pool().sandbox(sandbox).build().unwrap().workspace(&project.root).unwrap();
    let error = workspace.rename(&Target::symbol("twice"), "once", &options()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutsideFolder, "{error}");
}

on_servers!(a_rename_reaches_through_imports_and_re_exports: typescript_language_server, tsc);
fn a_rename_reaches_through_imports_and_re_exports(server: Server) {
    let project = project!(
        server,
        r#"
        //- a.ts
        export function twice() { return 2; }
        //- index.ts
        export { twice } from "./a";
        //- b.ts
        import { twice } from "./a";
        export const tools = { twice };
        export const four = twice() + tools.twice();
        //- c.ts
        import { twice } from "./index";
        twice();
        "#
    );
    // Aimed at a use, the server would only give the import another local name.
    let answer = project.workspace().rename(&project.at("b.ts", "= ‸twice()"), "double", &options()).unwrap();
    assert!(answer.notes().iter().any(|note| note.starts_with("A re-export keeps `twice`")));
    let patch = confirmed(Ok(answer));
    project.apply(&patch.diff);
    assert_eq!(project.read("a.ts"), "export function double() { return 2; }\n", "{}", patch.diff);
    assert_eq!(project.errors(), "", "{}", patch.diff);
}

on_servers!(a_bad_rename_is_refused_with_the_cause: ty, pyright);
fn a_bad_rename_is_refused_with_the_cause(server: Server) {
    let project =
        project!(server, "//- a.py\nimport json\ndef twice(n): return json.dumps(n)  # once\ndef taken(): ...");
    let rename = |target: &Target, name| project.workspace().rename(target, name, &options());
    let twice = Target::symbol("twice");
    for (target, name, words) in [
        (&twice, "a.b", "is not a name"),
        (&twice, "", "is not a name"),
        (&twice, "twice", "already named"),
        (&twice, "taken", "already declares"),
        (&Target::symbol("json.dumps"), "write", "outside"),
        (&project.at("a.py", "‸once"), "never", "knows no symbol"),
    ] {
        let error = rename(target, name).unwrap_err();
        assert!(error.message().contains(words), "{name}: {error}");
    }
}

on_servers!(a_line_with_no_problem_has_no_fixes_and_says_why: gopls);
fn a_line_with_no_problem_has_no_fixes_and_says_why(server: Server) {
    let project = project!(server, "//- a.go\npackage a\nfunc F() { fmt.Println() }");
    project.write("a.go", format!("\u{feff}{}", project.read("a.go").replace('\n', "\r\n")));
    let answer = project.workspace().fixes("a.go", 1, &options()).unwrap();
    assert_eq!(answer.notes(), ["No problem is reported on line 1."]);
    assert_eq!(confirmed(Ok(answer)).total, 0);

    project.apply(&confirmed(project.workspace().fixes("a.go", 2, &options())).items[0].patch.diff);
    let fixed = project.read("a.go");
    assert!(fixed.starts_with("\u{feff}package a\r\n") && !fixed.replace("\r\n", "").contains('\n'), "{fixed:?}");
    assert_eq!(project.errors(), "");
}
