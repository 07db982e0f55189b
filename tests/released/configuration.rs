//! Configuration files in format 1. Every key must open, and have its effect.

use std::fs;

use lnk_code_core::Config;
use serde_json::json;

use super::{configure, run_for_json};
use crate::scene::Scene;

cases![every_key_has_its_effect_on_an_answer, every_key_reaches_the_library];

const USER_FILE: &str = include_str!("config.toml");
const PROJECT_FILE: &str = include_str!("project.toml");

fn configured() -> Scene {
    let asks = json!([["workspace/configuration", {"items": [{"section": "fake"}]}]]);
    let scene = Scene::new(&[(".lnk-code.toml", PROJECT_FILE), ("app/fake.toml", "")]).scripted(json!({"asks": asks}));
    for path in ["a.rs", "kept.old.fk", "b.old.fk", "by-user/c.fk", "by-project/d.fk"] {
        scene.write(format!("app/{path}"), "ERROR here\n");
    }
    configure(&scene, USER_FILE);
    let words = scene.servers["fake"]["command"].as_array().unwrap().iter();
    let words: Vec<_> = words.map(|word| format!("'{}'", word.as_str().unwrap())).collect();
    fs::write(
        scene.outside.join("script"),
        format!("#!/bin/sh\n[ \"$1\" = 'an argument' ] && exec {}", words.join(" ")),
    )
    .unwrap();
    scene.shell("mkdir ../home/shared; install -D ../script ../home/bin/fake");
    scene
}

fn every_key_has_its_effect_on_an_answer() {
    let scene = configured();
    let data = run_for_json(&scene, "diagnostics --json", 1);
    let paths: Vec<_> = data["diagnostics"].as_array().unwrap().iter().map(|problem| &problem["path"]).collect();
    assert_eq!(paths, ["app/a.rs", "app/kept.old.fk"], "{data:#}");

    let journal = &scene.journals()[0];
    assert_eq!(journal[0]["cwd"], json!(scene.files.join("app")));
    assert_eq!(journal[0]["variables"]["FAKE_GREETING"], "hello");
    let settings = journal.iter().find(|message| message["id"] == "ask-0").unwrap();
    assert_eq!(settings["result"], json!([{"level": 3, "check": {"features": ["all"]}}]));

    configure(&scene, &USER_FILE.replace("2m", "1ms"));
    assert_eq!(run_for_json(&scene, "diagnostics --json", 2)["complete"], false);
}

/// The keys that make no difference to that answer. Tests of the real sandbox and servers show their effects.
fn every_key_reaches_the_library() {
    let scene = configured();
    let file = scene.outside.join("home/.config/lnk-code/config.toml");
    let config = Config::load_from(file, &scene.files).unwrap();
    assert!(format!("{:?}", config.confinement()).contains("/usr/share"), "{:?}", config.confinement());
    let language = |name| config.languages().iter().find(|spec| spec.language() == name).unwrap();
    assert!(language("java").is_turned_off() && !language("go").is_turned_off());
}
