//! Answers follow the disk, and files count as people save them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::fake::{frame, notification};
use crate::scene::{Scene, assert_says};

cases![
    a_file_that_is_not_asked_about_is_followed_however_it_changes,
    a_file_in_a_folder_that_is_not_walked_is_followed_once_it_is_asked_about,
    a_root_that_is_deleted_and_made_again_is_followed,
    what_is_found_in_files_that_never_rest_is_neither_complete_nor_an_error,
    every_way_to_save_a_file_gives_an_editors_lines_and_columns,
    odd_names_are_as_good_as_plain_ones,
    a_server_may_leave_odd_characters_bare_in_a_uri,
    a_files_folder_may_be_a_link,
    a_file_that_is_not_utf8_is_named_and_does_no_harm,
    a_language_with_no_server_gets_a_reason_and_a_remedy,
    a_name_is_found_before_any_file_was_asked_about,
];

fn a_file_that_is_not_asked_about_is_followed_however_it_changes() {
    for is_open in [false, true] {
        let scene = Scene::new(&[("a.fk", "use f"), ("lib/b.fk", "def f")]);
        let mut tool = scene.serve();
        tool.diagnostics(if is_open { "." } else { "a.fk" }).assert_lists(&[]);
        for (change, is_broken) in [
            ("cp -p lib/b.fk ../good; sed -i s/def.f/def\\ g/ lib/b.fk; cp -p lib/b.fk ../bad", true),
            ("mv ../good lib/b.fk", false),
            // The same size, inode and mtime.
            ("touch -r lib/b.fk ../bad; cp -p ../bad lib/b.fk", true),
            ("mkdir -p new/er; echo def f > new/er/c.fk", false),
            ("mv new ..", true),
        ] {
            scene.shell(change);
            let reply = tool.diagnostics("a.fk");
            assert!(reply.is_complete() && reply.spots().len() == usize::from(is_broken), "{change}: {}", reply.text);
        }
    }
}

fn a_file_in_a_folder_that_is_not_walked_is_followed_once_it_is_asked_about() {
    let files = ["node_modules/package/a.fk", ".cache/a.fk"];
    let scene = Scene::new(&files.map(|file| (file, "clean")));
    let mut tool = scene.serve();
    for file in files {
        tool.diagnostics(file).assert_lists(&[]);
        scene.write(file, "ERROR");
        tool.diagnostics(file).assert_lists(&[&format!("{file}:1:1")]);
    }
}

fn a_root_that_is_deleted_and_made_again_is_followed() {
    let scene = Scene::new(&[("a.fk", "")]);
    let mut tool = scene.serve();
    tool.diagnostics("a.fk").assert_lists(&[]);
    for (step, spot) in [("echo ERROR > files/a.fk", "a.fk:1:1"), ("echo ' ERROR' > files/a.fk", "a.fk:1:2")] {
        scene.shell(&format!("cd ..; rm -r files; mkdir files; {step}"));
        tool.diagnostics("a.fk").assert_lists(&[spot]);
    }
}

fn what_is_found_in_files_that_never_rest_is_neither_complete_nor_an_error() {
    let scene = Scene::new(&[("a.fk", "def single\ndef twin\ndef twin")]).scripted(json!({"is_restless": true}));
    let mut tool = scene.serve();
    for symbol in ["single", "twin"] {
        tool.call("references", json!({"symbol": symbol})).assert_gap(&["the files kept changing"]);
    }
}

fn every_way_to_save_a_file_gives_an_editors_lines_and_columns() {
    let plain = "🦀 def f\n\t\té f ERROR here\n";
    let ways = [
        ("plain.fk", plain.to_owned()),
        ("crlf.fk", plain.replace('\n', "\r\n")),
        ("bom.fk", format!("\u{feff}{plain}")),
        ("unended.fk", plain.trim_end().to_owned()),
        ("UPPER.FK", plain.to_owned()),
    ];
    let scene = Scene::new(&[("empty.fk", "")]);
    let mut tool = scene.serve();
    for (index, (file, text)) in ways.into_iter().enumerate() {
        scene.write(file, text.replace(" f", &format!(" {index}")));
        tool.diagnostics(file).assert_lists(&[&format!("{file}:2:7")]);
        let uses = tool.call("references", json!({"file_path": file, "line": 1, "character": 7}));
        assert_eq!(uses.spots(), [format!("{file}:1:7"), format!("{file}:2:5")]);
        assert!(uses.is_complete() || uses.text.contains("its extension is in upper case"), "{}", uses.text);
        assert_eq!(uses.data["places"][0]["text"], format!("🦀 def {index}"));
        assert_eq!(uses.data["places"][1]["text"], format!("é {index} ERROR here"));
    }
    tool.diagnostics("empty.fk").assert_lists(&[]);
}

fn odd_names_are_as_good_as_plain_ones() {
    let names = ["[id]/(group)/a.fk", "a b.fk", "a%20b.fk", "c#?.fk", "c:/a|b\\c.fk", "é世🦀.fk"];
    let scene = Scene::new(&names.map(|name| (name, "ERROR here")));
    let spots = names.map(|name| format!("{name}:1:1"));
    let mut tool = scene.serve();
    tool.diagnostics(".").assert_lists(&spots.each_ref().map(String::as_str));
    names.iter().zip(&spots).for_each(|(name, spot)| tool.diagnostics(name).assert_lists(&[spot]));
    scene.write(OsStr::from_bytes(b"latin-\xe9.fk"), "ERROR here");
    assert_eq!(tool.diagnostics(".").data["total"], names.len() + 1);
}

fn a_server_may_leave_odd_characters_bare_in_a_uri() {
    let name = "[a] é#b?c\\d.fk";
    let scene = Scene::new(&[]);
    let params = json!({"uri": format!("file://{}/{name}", scene.files.display()), "diagnostics": [{"message": "m"}]});
    scene.send_on(name, frame(notification("textDocument/publishDiagnostics", params)));
    scene.serve().diagnostics(name).assert_lists(&[&format!("{name}:1:1")]);
}

fn a_files_folder_may_be_a_link() {
    let mut scene = Scene::new(&[("a.fk", "ERROR here")]);
    symlink(&scene.files, scene.outside.join("link")).unwrap();
    scene.files = scene.outside.join("link");
    let mut tool = scene.serve();
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
    tool.diagnostics(scene.files.join("a.fk").to_str().unwrap()).assert_lists(&["a.fk:1:1"]);
}

fn a_file_that_is_not_utf8_is_named_and_does_no_harm() {
    let scene = Scene::new(&[("a.fk", "def f\nERROR here")]);
    scene.write("latin.fk", b"one\ncaf\xe9");
    let mut tool = scene.serve();
    tool.diagnostics("latin.fk").assert_refused(&["latin.fk is not UTF-8 (line 2)"]);
    tool.diagnostics("a.fk").assert_lists(&["a.fk:2:1"]);
    tool.call("references", json!({"symbol": "f"})).assert_lists(&["a.fk:1:5"]);
    let all = tool.diagnostics(".");
    all.assert_gap(&["latin.fk is not UTF-8"]);
    assert_eq!(all.spots(), ["a.fk:2:1"]);
}

fn a_language_with_no_server_gets_a_reason_and_a_remedy() {
    let scene = Scene::new(&[("a.fk", ""), ("b.py", ""), ("pyproject.toml", ""), ("fake.toml", ""), ("notes.xyz", "")]);
    let mut tool = scene.serve();
    tool.diagnostics("b.py").assert_refused(&["no language server for python", "configure one", ".fk"]);
    tool.diagnostics("notes.xyz").assert_refused(&["no language server for .xyz files"]);
    tool.diagnostics(".").assert_gap(&["b.py was not checked", "no language server for python"]);
}

fn a_name_is_found_before_any_file_was_asked_about() {
    let scene = Scene::new(&[("a.fk", "\n  def total"), ("b.fk", "use total\ndef totals")]);
    let mut tool = scene.serve();
    let definition = tool.call("definition", json!({"symbol": "total"}));
    definition.assert_lists(&["a.fk:2:7"]);
    assert_says(&definition.fenced(), &["a.fk:2:7: def total"]);
    let on_line = tool.call("references", json!({"symbol": "total", "file_path": "b.fk", "line": 1}));
    on_line.assert_lists(&["a.fk:2:7", "b.fk:1:5"]);
}
