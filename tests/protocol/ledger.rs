//! Every file in scope is accounted for: checked, left out for a stated reason, or a gap.

use lnk_code_core::{Options, Scope};
use serde_json::json;

use crate::scene::{Scene, assert_says};

cases![
    source_that_no_server_takes_is_a_gap_in_a_project_and_a_note_outside,
    an_unknown_extension_is_never_passed_over_in_silence,
    an_answer_that_checked_nothing_is_not_complete,
    one_cause_is_one_gap_with_its_kind_its_files_and_a_fix_that_works,
    a_stray_file_is_a_gap_only_for_a_caller_since_whose_first_call_it_changed,
];

fn source_that_no_server_takes_is_a_gap_in_a_project_and_a_note_outside() {
    let scene = Scene::new(&[("a.fk", ""), ("k.cu", "broken("), ("m.erl", "broken("), ("README.md", "prose")]);
    let mut tool = scene.serve();
    let reply = tool.diagnostics(".");
    assert!(reply.is_complete(), "{}", reply.text);
    assert_says(&reply.text, &["No problems in 1 fake file", "2 files (k.cu, m.erl) were left out"]);
    assert_eq!(reply.data["checked"].as_array().unwrap().iter().map(|it| &it["files"]).collect::<Vec<_>>(), [1]);

    scene.write("CMakeLists.txt", "");
    scene.write("rebar.config", "");
    tool.diagnostics(".").assert_gap(&["k.cu was not checked", "m.erl was not checked"]);
}

fn an_unknown_extension_is_never_passed_over_in_silence() {
    let scene = Scene::new(&[("a.fk", "def f"), ("b.unheard-of", "use f")]);
    let mut tool = scene.serve();
    assert_says(&tool.diagnostics(".").text, &["b.unheard-of was left out, as of an unknown kind"]);
    tool.call("references", json!({"symbol": "f"})).assert_gap(&["b.unheard-of was not searched for `f`"]);
}

fn an_answer_that_checked_nothing_is_not_complete() {
    Scene::new(&[("README.md", "prose")]).serve().diagnostics(".").assert_gap(&["nothing was checked"]);
    let scene = Scene::new(&[("a.fk", "ERROR here"), (".gitignore", "a.fk")]);
    let mut tool = scene.serve();
    tool.diagnostics(".").assert_gap(&["that git ignores: ask about one by name"]);
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
}

fn one_cause_is_one_gap_with_its_kind_its_files_and_a_fix_that_works() {
    let scene = Scene::new(&[("a.fk", ""), ("mix.exs", "")]);
    for number in 0..5 {
        scene.write(format!("lib/{number}.ex"), "");
    }
    let reply = scene.serve().diagnostics(".");
    let [gap] = &reply.data["gap_details"].as_array().unwrap()[..] else { panic!("{}", reply.text) };
    assert_eq!((&gap["kind"], &gap["message"]), (&json!("configuration"), &reply.data["gaps"][0]));
    assert_eq!(gap["files"], json!(["lib/0.ex", "lib/1.ex", "lib/2.ex", "lib/3.ex", "lib/4.ex", "mix.exs"]));

    let fix: toml::Table = gap["fix"].as_str().unwrap().parse().unwrap();
    let patterns = fix["exclude"].as_array().unwrap().iter().map(|pattern| pattern.as_str().unwrap());
    let options = Options::default().exclude(patterns).unwrap();
    let answer = scene.workspace(scene.pool()).diagnostics(&Scope::all(), &options).unwrap();
    assert_eq!(answer.completeness().gaps(), []);
}

fn a_stray_file_is_a_gap_only_for_a_caller_since_whose_first_call_it_changed() {
    let scene = Scene::new(&[("a.fk", ""), ("m.erl", "one")]);
    let mut tool = scene.serve();
    assert!(tool.diagnostics(".").is_complete());
    scene.write("m.erl", "two");
    tool.diagnostics(".").assert_gap(&["m.erl was not checked"]);
    assert!(scene.serve().diagnostics(".").is_complete());
    scene.write("m.erl", "one");
    assert!(tool.diagnostics(".").is_complete());
}
