//! Maven and Gradle projects, with the user's downloads, in a sandbox where the project is read-only.

use std::env;

use serde_json::{Value, json};

use crate::support::{User, errors};

const SUMS: &str = "the sums/src/main/java/shop/Sums.java";
const TILL: &str = "till/src/main/java/shop/Till.java";
const TEST: &str = "till/src/test/java/shop/TillTest.java";

/// Two modules, of which `till` needs `sums`, and its test needs JUnit.
fn shop() -> User {
    let user = User::new("").with_servers();
    let modules = "<packaging>pom</packaging><modules><module>the sums</module><module>till</module></modules>";
    user.write("pom.xml", include_str!("maven/pom.xml").replace("<packaging>jar</packaging>", modules));
    let id = |name: &str| format!("<groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>");
    let module = |name: &str, rest: &str| {
        format!(
            "<project><modelVersion>4.0.0</modelVersion><parent>{}</parent>{}{rest}</project>",
            id("shop"),
            id(name)
        )
    };
    user.write("the sums/pom.xml", module("sums", ""));
    user.write(
        "till/pom.xml",
        module("till", &format!("<dependencies><dependency>{}</dependency></dependencies>", id("sums"))),
    );
    user.write(SUMS, "package shop;\npublic class Sums { public static int add(int first) { return first; } }\n");
    user.write(TILL, "package shop;\npublic class Till { int total() { return Sums.add(1); } }\n");
    user.write(
        TEST,
        "package shop;\nclass TillTest { void run() { org.junit.Assert.assertEquals(1, Sums.add(1)); } }\n",
    );
    user
}

fn gap_kinds(answer: &Value) -> Vec<&str> {
    answer["gap_details"].as_array().unwrap().iter().flat_map(|gap| gap["kind"].as_str()).collect()
}

#[test]
fn a_maven_project_has_javac_s_errors_and_is_searched_across_its_modules() {
    let repository = env::var("LNK_TEST_MAVEN_REPOSITORY").expect("run `eval \"$(scripts/install-tools java)\"`");
    let user = shop();
    user.shell("mkdir -p ~/.m2/repository");
    let before = user.snapshot();
    let client = user.mcp("");
    let ask = || client.call("diagnostics", json!({})).unwrap().data;

    let answer = ask();
    assert_eq!((gap_kinds(&answer), &answer["total"]), (vec!["install"], &json!(0)), "{answer:#}");
    assert_eq!(answer["gap_details"][0]["fix"], "mvn test-compile");
    user.shell(&format!("cp -r '{repository}'/. ~/.m2/repository"));
    assert_eq!(errors(&ask()), [""; 0]);

    let uses = client.call("references", json!({"symbol": "Sums.add"})).unwrap().data;
    let files: Vec<&Value> = uses["places"].as_array().unwrap().iter().map(|place| &place["path"]).collect();
    assert!(files == [SUMS, TILL, TEST] && uses["confirmed"] == true, "{uses:#}");
    assert!(user.snapshot() == before, "the project changed");

    // No class may outlive its source.
    user.shell(&format!("mv '{SUMS}' Sums.txt"));
    let answer = ask();
    assert_eq!((&answer["diagnostics"][0]["path"], gap_kinds(&answer)), (&json!(TILL), vec!["blocked"]), "{answer:#}");
    user.shell(&format!("mv Sums.txt '{SUMS}'; sed -i s/assertEquals/assertEqual/ {TEST}"));
    assert_eq!(errors(&ask()), [format!("{TEST}:2")]);
}

#[test]
fn a_gradle_project_is_one_gap_and_no_guessed_error() {
    let user = User::new("//- build.gradle\n//- src/main/java/Till.java\nclass Till { org.junit.Test test; }");
    let answer = user.with_servers().run("diagnostics --json").exits(2).data();
    assert_eq!((gap_kinds(&answer), &answer["total"]), (vec!["unsupported"], &json!(0)), "{answer:#}");
}
