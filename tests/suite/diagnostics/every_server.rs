//! What holds on every server. Each test starts one, and tells a whole story.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::Duration;

use lnk_code_core::{Baseline, ErrorKind, Scope, Severity};

use super::kit;
use crate::support::{MARK, Server, confirmed, options};

on_servers!(answers_follow_the_disk_whoever_changes_it);
fn answers_follow_the_disk_whoever_changes_it(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, kit.fixture);
    let (sums, (one, two)) = (kit.sums, kit.parameters);
    let broken = format!("{}: {}", kit.till, kit.broken_call);
    project.shell("git init -q -b main; git add .; git commit -qm one; git checkout -qb two");
    project.replace(sums, one, two);
    project.shell("git commit -qam two");
    assert_eq!(project.errors_in(kit.till), broken, "the very first call");
    assert_eq!(project.errors_in(sums), "");

    let baseline = Baseline::new();
    assert_eq!(project.news(&baseline), (broken.clone(), None));
    project.shell("git checkout -q main");
    assert_eq!(project.news(&baseline), (String::new(), Some(1)), "git checkout");
    project.shell(&format!("sed -i 's/{one}/{two}/' {sums}"));
    for asking in ["after sed -i", "again"] {
        assert_eq!(project.news(&baseline), (format!("{broken} [new]"), Some(0)), "{asking}");
    }
    project.write(kit.till, format!("{} moved\n{}", kit.comment, project.read(kit.till)));
    assert_eq!(project.news(&baseline), (broken.clone(), Some(0)), "a problem that only moved");

    project.shell(&format!("cp {sums} backup; touch -t 200001010000 backup; git checkout -q {sums}"));
    assert_eq!(project.errors(), "");
    project.shell(&format!("mv backup {sums}"));
    assert_eq!(project.errors(), broken, "a backup with an old mtime");

    let mtime = fs::metadata(project.root.join(sums)).unwrap().modified().unwrap();
    project.replace(sums, two, &format!("{one:0$}", two.len()));
    File::options().write(true).open(project.root.join(sums)).unwrap().set_modified(mtime).unwrap();
    assert_eq!(project.errors(), "", "an edit that keeps the size, the inode and the mtime");

    project.shell(&format!("mv {sums} aside"));
    let gone = project.workspace().diagnostics(&Scope::all(), &options()).unwrap();
    assert!(gone.parts().1.errors > 0, "a file that others need is gone: {gone:#?}");
    project.shell(&format!("mv aside {sums}"));
    assert_eq!(project.errors(), "", "and it is back");
}

on_servers!(files_as_people_save_them_give_the_columns_that_an_editor_shows);
fn files_as_people_save_them_give_the_columns_that_an_editor_shows(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, "[id] (é) 100% #1", kit.fixture);
    let link = project.root.with_file_name("link");
    symlink(&project.root, &link).unwrap();
    let workspace = project.open(&link);
    let ask = |path| workspace.diagnostics(&Scope::path(path), &options().severity(Severity::Error));
    let mistake = kit.mistake.replace(MARK, "");
    let plain = format!("{mistake}\n{}\n", project.read(kit.sums).lines().last().unwrap());
    let expected = format!("{}: {}", kit.sums, kit.mistake);

    // A server may treat a file on disk and an open one differently, and only a question about the file opens it.
    for scope in ["", kit.sums] {
        for (variant, text) in [
            ("a BOM", format!("\u{feff}{plain}")),
            ("CRLF", plain.replace('\n', "\r\n")),
            ("no final newline", plain.trim_end().to_owned()),
        ] {
            project.write(kit.sums, text);
            let mut found = confirmed(ask(scope));
            found.page.items.retain(|error| error.path.ends_with(kit.sums));
            assert_eq!(project.listed(&found), expected, "{variant}, asking about {scope:?}");
        }
    }

    let beside = |name: &str| kit.till.replace("till.", &format!("{name}."));
    let (empty, latin) = (beside("empty"), beside("latin"));
    let opening = project.read(kit.till).lines().next().filter(|line| line.starts_with("package")).map(str::to_owned);
    project.write(&empty, opening.clone().unwrap_or_default());
    project.write(
        &latin,
        [format!("{}\n{} caf", opening.unwrap_or_default(), kit.comment).as_bytes(), b"\xe9\n"].concat(),
    );
    let refusal = ask(&latin).unwrap_err();
    assert!(refusal.kind() == ErrorKind::File && refusal.message().contains("UTF-8"), "{refusal}");
    assert_eq!(project.listed(&confirmed(ask(kit.sums))), expected, "beside a file that is not UTF-8");
    assert_eq!(ask(&empty).unwrap().parts().1.errors, 0);
}

on_servers!(a_source_that_git_ignores_is_checked_if_the_build_has_it: rust_analyzer, gopls, pyright, typescript_language_server, tsc, clangd);
fn a_source_that_git_ignores_is_checked_if_the_build_has_it(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, kit.fixture);
    if server == Server::Pyright {
        project.write("__init__.py", "");
    }
    project.shell(&format!("git init -q; echo {} > .gitignore", kit.till));
    assert_eq!(project.errors(), "");
    project.replace(kit.sums, kit.parameters.0, kit.parameters.1);
    assert_eq!(project.errors(), format!("{}: {}", kit.till, kit.broken_call));
}

on_servers!(a_folder_that_is_made_again_during_a_call_leaves_no_false_error: ty, tsc);
fn a_folder_that_is_made_again_during_a_call_leaves_no_false_error(server: Server) {
    let project = project!(server, kit::of(server).fixture);
    let (part, user, declaration, import) = match server {
        Server::Ty => ("parts/one.py", "user{}.py", "one = 1\n", "from parts.one import one\n"),
        _ => ("src/parts/one.ts", "src/user{}.ts", "export const one = 1;\n", "export { one } from './parts/one';\n"),
    };
    project.write(part, declaration);
    for round in 0..40 {
        assert_eq!(project.errors(), "", "round {round}");
        project.write(user.replace("{}", &round.to_string()), import);
        std::thread::scope(|scope| {
            let call = scope.spawn(|| project.workspace().diagnostics(&Scope::all(), &options()));
            // Each round removes it at another moment of the call.
            std::thread::sleep(Duration::from_micros(100 * round));
            fs::remove_dir_all(project.root.join(part).parent().unwrap()).unwrap();
            drop(call.join().unwrap().unwrap());
        });
        project.write(part, declaration);
    }
}

on_servers!(a_file_that_was_checked_through_a_link_is_no_gap: rust_analyzer, typescript_language_server, tsc);
fn a_file_that_was_checked_through_a_link_is_no_gap(server: Server) {
    let kit = kit::of(server);
    let project = project!(server, kit.fixture);
    let baseline = Baseline::new();
    assert_eq!(project.news(&baseline).0, "");
    project.shell(&format!("mkdir .store; mv {0} .store; ln -sr .store/* {0}", kit.sums));
    assert_eq!(project.news(&baseline).0, "");
}
