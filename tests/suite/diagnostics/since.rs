//! Problems compared with an earlier tree: a git revision, or the start of a baseline.

use lnk_code_core::{Baseline, Diagnostics, ErrorKind, Options, Sandbox, Scope, Severity, Target};

use super::kit;
use crate::support::{MARK, Project, Server, confirmed, options};

fn errors(project: &Project, options: Options) -> Diagnostics {
    confirmed(project.workspace().diagnostics(&Scope::all(), &options.severity(Severity::Error)))
}

on_servers!(only_what_a_revision_did_not_have_is_given: gopls, pyright, typescript_language_server, clangd);
fn only_what_a_revision_did_not_have_is_given(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, kit.fixture);
    let extension = kit.till.rsplit('.').next().unwrap();
    // In a package of its own, so that it keeps no importer from being checked.
    let old = format!("old/first.{extension}");
    project.write(&old, kit.mistake.replace(MARK, "") + "\n");
    project.list_for_compiler(&[kit.till, &old]);
    project.shell("git init -q && git add . && git commit -qm one");
    let found = errors(&project, options().since("HEAD"));
    assert_eq!((project.listed(&found), found.existing), (String::new(), Some(1)));

    let moved = format!("old/second.{extension}");
    project.write(&moved, format!("{} Moved down.\n{}", kit.comment, project.read(&old)));
    project.shell(&format!("rm {old}"));
    project.list_for_compiler(&[kit.till, &moved]);
    project.replace(kit.sums, kit.parameters.0, kit.parameters.1);
    let found = errors(&project, options().since("HEAD"));
    assert_eq!((project.listed(&found), found.existing), (format!("{}: {} [new]", kit.till, kit.broken_call), Some(1)));
    project.shell("git diff --cached --quiet && git add . && git commit -qm two");
    assert_eq!(errors(&project, options().since("HEAD")).existing, Some(2));
    assert_eq!(errors(&project, options().since("HEAD~1")).errors, 1);
}

on_servers!(edits_are_open_documents_where_a_host_hides_the_cache: gopls, pyright, ty, typescript_language_server, tsc);
fn edits_are_open_documents_where_a_host_hides_the_cache(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, kit.fixture);
    let script = r#"case $PWD in "$0"*) shift; exec "$@";; esac; exit 1"#;
    let host = Sandbox::command(["sh", "-c", script, project.root.to_str().unwrap()]).unwrap();
    let workspace = project.pool().sandbox(host).build().unwrap().workspace(&project.root).unwrap();
    let since = |revision| confirmed(workspace.diagnostics(&Scope::all(), &options().since(revision)));
    let (old, new) = if server == Server::Gopls { ("Add", "Plus") } else { ("add", "plus") };
    project.shell("git init -q && git add . && git commit -qm healthy");
    assert!(confirmed(workspace.rename(&Target::symbol_in(old, kit.sums), new, &options())).verified);

    project.replace(kit.sums, kit.parameters.0, kit.parameters.1);
    assert_eq!(since("HEAD").errors, 1);
    // The earlier text of one file must give the same error in another.
    project.shell("git commit -qam broken");
    project.write(kit.sums, format!("{}\n{} More.\n", project.read(kit.sums), kit.comment));
    assert_eq!((since("HEAD").errors, since("HEAD").existing, since("HEAD~1").errors), (0, Some(1), 1));
}

on_servers!(a_revision_that_is_not_there_is_an_error_and_git_runs_nothing: ty);
fn a_revision_that_is_not_there_is_an_error_and_git_runs_nothing(server: Server) {
    let project = project!(server, "//- a.py\nwrong: int = 'no'\n");
    let refusal = |project: &Project, folder: &str, revision: &str| {
        let workspace = project.open(&project.root.join(folder));
        let error = workspace.diagnostics(&Scope::all(), &options().since(revision)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        error.to_string()
    };
    assert!(refusal(&project, "", "HEAD").contains("is in no git repository"));
    project.shell("git init -q && git add . && git commit -qm one && git commit -qm two --allow-empty");
    project.shell(r#"git clone -q --depth 1 "file://$PWD" ../shallow"#);
    assert!(refusal(&project, "", "--help").contains("`--help` is not a revision"));
    assert!(refusal(&project, "../shallow", "HEAD~1").contains("git fetch --unshallow"));

    project.shell(
        r#"echo '* filter=x' > .gitattributes; echo 'fine = 1' >> a.py
        for key in core.fsmonitor filter.x.smudge filter.x.clean; do git config $key "touch $PWD/../ran"; done"#,
    );
    assert_eq!(errors(&project, options().since("HEAD")).existing, Some(1));
    assert!(!project.root.with_file_name("ran").exists());
}

on_servers!(a_baseline_holds_the_tree_of_its_start_whenever_the_first_question_comes: pyright);
fn a_baseline_holds_the_tree_of_its_start_whenever_the_first_question_comes(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, kit.fixture);
    project.write("old.py", "wrong: int = 'no'\n");
    let baseline = Baseline::new();
    project.workspace().begin(&options().baseline(&baseline)).unwrap();
    project.replace(kit.sums, kit.parameters.0, kit.parameters.1);
    project.write("old.py", "import os\nwrong: int = 'no'\n");

    let (broken, old) = (format!("till.py: {}", kit.broken_call), "old.py: wrong: int = ‸'no'");
    assert_eq!(project.news(&baseline), (format!("{broken} [new]\n{old}"), Some(0)));
    project.write("other.py", "fine = 1\n");
    assert_eq!(project.news(&baseline).0, format!("{old}\n{broken}"));
    let found = errors(&project, options().since_start_of(&baseline));
    assert_eq!((project.listed(&found), found.existing), (format!("{broken} [new]"), Some(1)));
}

on_servers!(an_answer_about_one_file_says_that_its_edit_broke_another: pyright, gopls);
fn an_answer_about_one_file_says_that_its_edit_broke_another(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, kit.fixture);
    let options = options().baseline(&project.baseline);
    let notes = || project.workspace().diagnostics(&Scope::path(kit.sums), &options).unwrap().notes().join("\n");
    assert_eq!(notes(), "");
    project.replace(kit.sums, kit.parameters.0, kit.parameters.1);
    assert!(notes().contains(&format!("broke other files too: 1 new error in {}.", kit.till)), "{}", notes());
    project.replace(kit.sums, kit.parameters.1, kit.parameters.0);
    assert_eq!(notes(), "");
}

impl Project {
    /// Writes a compile database, which names the project's folder in full, if the project is one that needs it.
    fn list_for_compiler(&self, files: &[&str]) {
        if files[0].ends_with(".c") {
            let entry =
                |file| serde_json::json!({"directory": self.root, "file": file, "arguments": ["cc", "-c", file]});
            self.write("compile_commands.json", files.iter().map(entry).collect::<serde_json::Value>().to_string());
        }
    }
}

on_servers!(line_ends_that_git_converts_are_no_change: ty);
fn line_ends_that_git_converts_are_no_change(server: Server) {
    let project = project!(server, "//- a.py\nright = 1\n//- .gitattributes\n*.bat eol=crlf\n");
    project.write("make.bat", "echo one\r\necho two\r\n");
    project.shell("git init -q && git add . && git commit -qm one");
    assert_eq!(errors(&project, options().since("HEAD")).errors, 0);
}

on_servers!(a_new_error_in_the_configuration_is_compared: tsc);
fn a_new_error_in_the_configuration_is_compared(server: Server) {
    let project = project!(server, "//- a.ts\nexport {};\n//- tsconfig.json\n{\"compilerOptions\": {}}\n");
    project.shell("git init -q && git add . && git commit -qm one");
    project.replace("tsconfig.json", "{}", r#"{"strictest": true}"#);
    let answer = project.workspace().diagnostics(&Scope::all(), &options().since("HEAD")).unwrap();
    let (completeness, found) = answer.parts();
    assert!(completeness.gaps().iter().all(|gap| !gap.message().contains("not compared")), "{answer:#?}");
    assert_eq!((found.errors, found.new), (1, 1));
}

on_servers!(a_fixed_error_does_not_hide_a_new_one_with_the_same_words: ty);
fn a_fixed_error_does_not_hide_a_new_one_with_the_same_words(server: Server) {
    let project = project!(server, "//- a.py\nimport os\none: int = 'no'\ntwo: int = 2\nprint(os)\n");
    project.shell("git init -q && git add . && git commit -qm one");
    project.replace("a.py", "one: int", "first: int");
    assert_eq!(errors(&project, options().since("HEAD")).errors, 0, "its line was edited");
    project.replace("a.py", "'no'\ntwo: int = 2", "1\ntwo: int = 'no'");
    let found = errors(&project, options().since("HEAD"));
    assert_eq!((found.errors, found.fixed), (1, Some(1)));
}

on_servers!(an_error_is_new_where_the_compiler_did_not_get_before: rust_analyzer);
fn an_error_is_new_where_the_compiler_did_not_get_before(server: Server) {
    let project =
        project!(server, "//- src/lib.rs\npub const A: u8 = \"no\";\n//- src/main.rs\nfn main() { nope() }\n");
    project.shell("git init -q && git add . && git commit -qm one");
    project.replace("src/lib.rs", "\"no\"", "1");
    assert_eq!(project.listed(&errors(&project, options().since("HEAD"))), "src/main.rs: fn main() { ‸nope() } [new]");
}
