//! The tools of version 0.1.0: their schemas, and the keys and types of their answers.

use serde_json::{Value, json};

use super::{command, scene, shape};
use crate::client::Tool;

cases![every_call_that_the_released_schemas_allow_is_allowed, every_answer_has_its_released_keys];

/// The result of `tools/list`, less its descriptions.
const TOOLS: &str = include_str!("tools.json");

/// A session's calls in order, each with its data and, if it can be asked there, its terminal command.
const ANSWERS: &str = include_str!("answers.json");

fn list(json: &str) -> Vec<Value> {
    serde_json::from_str(json).unwrap()
}

fn every_call_that_the_released_schemas_allow_is_allowed() {
    let scene = scene();
    for mut server in [scene.serve(), Tool::start(command(&scene, "mcp"))] {
        let tools = server.request("tools/list", json!({}))["result"]["tools"].take();
        for released in list(TOOLS) {
            let name = released["name"].as_str().unwrap();
            let now = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name);
            let now = now.unwrap_or_else(|| panic!("the tool {name} is gone"));
            for (hint, value) in released["annotations"].as_object().unwrap() {
                assert_eq!(&now["annotations"][hint], value, "{name}: {hint}");
            }
            check_schema(name, &released["inputSchema"], &now["inputSchema"]);
        }
    }
}

/// A schema may gain optional properties and more choices, and no constraint.
fn check_schema(path: &str, released: &Value, now: &Value) {
    let now_keywords = now.as_object().unwrap_or_else(|| panic!("{path} is gone"));
    let is_among = |few: &Value, many: &Value| {
        few.as_array().unwrap().iter().all(|item| many.as_array().is_some_and(|many| many.contains(item)))
    };
    for keyword in released.as_object().unwrap().keys().chain(now_keywords.keys()) {
        let (old, new) = (&released[keyword], &now[keyword]);
        match keyword.as_str() {
            "description" | "title" | "default" | "examples" => {}
            "properties" => {
                for (name, schema) in old.as_object().unwrap() {
                    check_schema(&format!("{path}.{name}"), schema, &new[name]);
                }
            }
            "required" => assert!(new.is_null() || is_among(new, old), "{path} required {old}, and now {new}"),
            "enum" if !old.is_null() => assert!(is_among(old, new), "{path} took {old}, and now {new}"),
            _ => assert_eq!(old, new, "{path}: {keyword}"),
        }
    }
}

fn every_answer_has_its_released_keys() {
    let scene = scene();
    // This gives the answers a gap.
    scene.write("not-text/c.fk", b"\xff");
    let mut servers = [
        (scene.serve(), "/result/structuredContent"),
        (Tool::start(command(&scene, "mcp")), "/result/_meta/lnk-code~1answer"),
    ];
    for call in list(ANSWERS) {
        if let Some(text) = call["after_writing_b"].as_str() {
            scene.write("b.fk", text);
        }
        let check = |data: &Value| {
            if let Err(why) = shape::check(&call["data"], data) {
                panic!("{} {}: data{why}\n{data:#}", call["name"], call["arguments"]);
            }
        };
        for (server, pointer) in &mut servers {
            let response = server.request("tools/call", json!({"name": call["name"], "arguments": call["arguments"]}));
            check(response.pointer(pointer).unwrap_or_else(|| panic!("no data at {pointer} in {response}")));
            shape::check(&json!({"content": [{"type": "", "text": ""}], "isError": false}), &response["result"])
                .unwrap();
        }
        if let Some(words) = call["command"].as_str() {
            let output = command(&scene, words).arg("--json").output().unwrap();
            check(&serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{words}\n{output:#?}")));
        }
    }
}
