//! What to check. It is kept in the form of rust-analyzer's settings, in which users and hosts give it.

use serde_json::{Value, json};

use crate::api::ServerSpec;
use crate::extension::AdapterStart;
use crate::lsp::json::{items, merge, string};

pub(super) const SECTION: &str = "rust-analyzer";

/// The user's settings, with the features that the project's own files choose.
pub(super) fn read(start: &AdapterStart<'_>) -> Value {
    let mut settings = json!({});
    // The file can name commands too, and a project may not choose those.
    let file = json!(start.files.read_toml(&start.root.join("rust-analyzer.toml")));
    for section in ["cargo", "check"] {
        for key in ["features", "noDefaultFeatures"] {
            if !file[section][key].is_null() {
                settings[section][key] = file[section][key].clone();
            }
        }
    }
    if let Some(own) = start.spec.settings.get(SECTION).filter(|own| own.is_object()) {
        merge(&mut settings, own);
    }
    let features = match start.project.names("features") {
        [] => return settings,
        [only] if only == "all" => json!("all"),
        names => json!(names),
    };
    merge(&mut settings, &json!({"cargo": {"features": features}, "check": {"features": features}}));
    settings
}

/// Whether the user has put a command of their own in the place of `cargo check`.
pub(super) fn overrides_command(spec: &ServerSpec) -> bool {
    !items(&spec.settings[SECTION]["check"]["overrideCommand"]).is_empty()
}

pub(super) fn subcommand(settings: &Value) -> &str {
    settings["check"]["command"].as_str().unwrap_or("check")
}

/// A key of `check`, which falls back on that of `cargo`.
fn setting<'a>(settings: &'a Value, key: &str) -> &'a Value {
    if settings["check"][key].is_null() { &settings["cargo"][key] } else { &settings["check"][key] }
}

/// Cargo's arguments for the targets and the features.
pub(super) fn selection(settings: &Value) -> Vec<String> {
    let switches = [
        (setting(settings, "allTargets") != false, "--all-targets"),
        (setting(settings, "features") == "all", "--all-features"),
        (setting(settings, "noDefaultFeatures") == true, "--no-default-features"),
    ];
    let switches = switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, switch)| switch.to_owned());
    switches.chain(words(setting(settings, "features")).iter().map(|name| format!("--features={name}"))).collect()
}

/// Cargo's arguments for the platforms.
pub(super) fn platforms(settings: &Value) -> Vec<String> {
    let chosen = &settings["check"]["targets"];
    let targets = if chosen.is_null() { &settings["cargo"]["target"] } else { chosen };
    let names = targets.as_str().into_iter().chain(items(targets).iter().map(string));
    names.map(|name| format!("--target={name}")).collect()
}

/// The user's own arguments. They come last, since they may hold a `--`.
pub(super) fn extra_arguments(settings: &Value) -> Vec<String> {
    [words(&settings["cargo"]["extraArgs"]), words(&settings["check"]["extraArgs"])].concat()
}

pub(super) fn variables(settings: &Value) -> impl Iterator<Item = (&str, &str)> {
    let tables = ["cargo", "check"].into_iter().filter_map(|section| settings[section]["extraEnv"].as_object());
    tables.flatten().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
}

pub(super) fn words(list: &Value) -> Vec<String> {
    items(list).iter().map(|word| string(word).to_owned()).collect()
}
