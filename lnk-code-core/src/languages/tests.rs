//! The table, and what each language does with no server.

use std::collections::HashSet;
use std::path::Path;

use super::LANGUAGES;
use crate::api::ServerSpec;
use crate::extension::{own_position, roots};
use crate::vfs::Source;
use crate::vfs::tests::Fixture;

#[test]
fn the_table_is_consistent() {
    ServerSpec::validate_all(&ServerSpec::built_in()).unwrap();
    let mut extensions = HashSet::new();
    for entry in LANGUAGES.all().map(|language| language.entry()) {
        assert!(entry.servers.first().is_none_or(|server| server.install.is_some()), "{}", entry.name);
        assert!(entry.not_source || !entry.title.is_empty(), "{}", entry.name);
        assert!(entry.refers_to.iter().all(|name| LANGUAGES.named(name).is_some()), "{}", entry.name);
        for checker in &entry.checkers {
            let has_adapter =
                checker.is_server || LANGUAGES.named(&entry.name).unwrap().command(&checker.name).is_some();
            assert!(has_adapter && !checker.command.is_empty() && !checker.install.is_empty(), "{}", checker.name);
        }
        for extension in &entry.files {
            assert!(extensions.insert(extension), "{extension} stands twice");
        }
    }
}

#[test]
fn a_server_is_guessed_from_any_word_of_the_command() {
    let guess = |spec: ServerSpec| LANGUAGES.adapter_by_command(&spec).programs.first().copied();
    let spec = |command: &str| ServerSpec::new("x").command(command.split(' '));
    assert_eq!(guess(spec("/usr/bin/clangd-19")), Some("clangd"));
    assert_eq!(guess(spec("npx pyright-langserver --stdio")), Some("pyright-langserver"));
    assert_eq!(guess(spec("typos-lsp")), None);
    assert_eq!(guess(spec("gopls").quiet_rule()), None);
}

#[test]
fn every_way_to_write_a_name_splits_into_plain_names() {
    for (written, parts) in [
        ("Parser::<Vec<T>>::new()", "Parser new"),
        ("(*Cart[T]).Total", "Cart Total"),
        ("example.com/shop.Func", "example com shop Func"),
        ("<a::Parser as fmt::Display>::fmt", "Display a Parser fmt"),
        ("add(int, java.util.List<X>)", "add"),
        ("ns::Widget::operator<", "ns Widget operator<"),
        ("&'a mut Parser", "Parser"),
        ("Box.#secret", "Box #secret"),
        ("Box#open", "Box open"),
        ("a::r#match", "a match"),
        ("vec!", "vec"),
    ] {
        assert_eq!(LANGUAGES.split_name(written).join(" "), parts);
    }
}

/// Each `yes` in the text must be code, and each `no` in a comment or a string.
#[track_caller]
fn check_lexer(file: &str, text: &str) {
    let source = Source::new(text.to_owned());
    for (word, is_code) in [("yes", true), ("no", false)] {
        for (at, _) in text.match_indices(word) {
            assert_eq!(!LANGUAGES.of(Path::new(file)).is_in_comment_or_string(&source, at), is_code, "{}", &text[..at]);
        }
    }
}

#[test]
fn comments_and_strings_are_told_from_code() {
    check_lexer("a.rs", "yes(); // no\nf(\"no \\\n no {yes} no\", '\"', yes, r#\"no\"no\"#); /*\n * no */ &'a yes");
    check_lexer("a.py", "yes # no\n'''no\nno''' 'no' f'no {yes}' '{no}' \"//\" yes");
    check_lexer("a.ts", "`no ${yes(`x`)} no` /'/.test(yes)\n'http://no' + yes");
    check_lexer("a.go", "`no\n\\` + yes // no");
    check_lexer("a.vue", "<a href='http://x' @click=\"yes\">");
}

#[test]
fn a_declared_name_is_found_past_whatever_else_contains_it() {
    for (file, lead) in [
        ("a.rs", "// add\n"),
        ("a.rs", "/* add\n add */ "),
        ("a.rs", "#[doc(alias = \"add\")] "),
        ("a.py", "# add (x)\n"),
        ("a.py", "@add\n"),
        ("a.ts", "@wraps(\"add\") "),
    ] {
        let source = Source::new(format!("{lead}fn add() {{ add() }}"));
        let found = own_position(LANGUAGES.of(Path::new(file)), &source, &(0..source.text().len()), "add");
        assert_eq!(found, Some(lead.len() + 3), "{lead}");
    }
}

#[track_caller]
fn check_roots(language: &str, files: &[(&str, &str)], expected: &[(&str, &str)]) {
    let fixture = Fixture::new("true");
    for (path, text) in files {
        std::fs::create_dir_all(fixture.path(path).parent().unwrap()).unwrap();
        std::fs::write(fixture.path(path), text).unwrap();
    }
    let (files, language) = (fixture.run("true"), LANGUAGES.named(language).unwrap());
    for (folder, expected) in expected {
        let folder = fixture.path(folder);
        let root = roots::project_root(&files, language, &language.entry().roots, &folder);
        assert_eq!(files.name(&root.unwrap_or_else(|| roots::worktree_of(&files, &folder))), *expected, "{folder:?}");
    }
}

#[test]
fn a_cargo_workspace_is_one_root_but_for_what_it_excludes() {
    let files = [
        ("Cargo.toml", "\u{feff}[workspace]\r\nmembers = ['crates/*']\r\nexclude = ['./demo']"),
        ("crates/a/Cargo.toml", "[package]"),
        ("demo/Cargo.toml", "[package]"),
        ("fuzz/Cargo.toml", "[workspace]"),
    ];
    check_roots("rust", &files, &[("crates/a/src", "."), ("demo/src", "demo"), ("fuzz", "fuzz")]);
}

#[test]
fn a_go_work_owns_only_the_modules_that_it_uses() {
    let files = [("go.work", "go 1.22\nuse (\n\t./a // one\n)\n"), ("a/go.mod", ""), ("b/go.mod", "")];
    check_roots("go", &files, &[("a/x", "."), ("b", "b")]);
}

#[test]
fn a_monorepo_or_a_package_is_one_root_for_all_its_tsconfigs() {
    let files = [
        ("mono/package.json", r#"{"workspaces": ["a"]}"#),
        ("mono/a/package.json", "{}"),
        ("lone/package.json", "{}"),
        ("lone/test/tsconfig.json", "{}"),
    ];
    check_roots("typescript", &files, &[("mono/a/src", "mono"), ("lone/test", "lone"), ("other", ".")]);
}

#[test]
fn a_worktree_is_its_own_project_and_a_submodule_is_not() {
    let files = [
        ("CMakeLists.txt", ""),
        ("tree/.git", "gitdir: /repo/.git/worktrees/tree\n"),
        ("module/.git", "gitdir: ../.git/modules/module\n"),
        ("module/CMakeLists.txt", ""),
    ];
    check_roots("c", &files, &[("tree/src", "tree"), ("module", ".")]);
}
