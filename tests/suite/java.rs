//! jdtls. It is large and slow to start, so its tests run only on request: `scripts/test java`.

use lnk_code_core::{Scope, Target};
use lnk_testkit::{EditLoop, McpClient, Watchdog, require_program};

use crate::support::{Server, check, options};

const SHOP: &str = r#"
    //- .project
    <projectDescription><name>shop</name>
    <buildSpec><buildCommand><name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>
    <natures><nature>org.eclipse.jdt.core.javanature</nature></natures></projectDescription>
    //- .classpath
    <classpath><classpathentry kind="src" path="src"/><classpathentry kind="output" path="bin"/>
    <classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/></classpath>
    //- src/shop/Sums.java
    package shop;
    public class Sums { public static int add(int first, int second) { return first; } }
    //- src/shop/Till.java
    package shop;
    public class Till { public int total() { return Sums.add(1); } }
"#;

#[test]
#[ignore = "slow"]
fn answers_follow_the_disk_from_the_first_call() {
    let project = project!(Server::Jdtls, SHOP);
    check(&project.errors(), "src/shop/Till.java: public class Till { public int total() { return Sums.‸add(1); } }");
    project.replace("src/shop/Sums.java", ", int second", "");
    check(&project.errors(), "");
    project.check_places(
        project.workspace().references(&Target::symbol("Sums.add"), &options()),
        "
        src/shop/Sums.java: public class Sums { public static int ‸add(int first) { return first; } }
        src/shop/Till.java: public class Till { public int total() { return Sums.‸add(1); } }
        ",
    );
    project.write("Stray.java", "class Stray { int wrong = true; }\n");
    let stray = project.workspace().diagnostics(&Scope::file("Stray.java"), &options()).unwrap();
    assert!(stray.complete().map_or(true, |found| found.errors == 1), "{stray:#?}");
}

#[test]
#[ignore = "slow"]
fn random_edits_get_no_wrong_answer() {
    require_program("jdtls");
    let _watchdog = Watchdog::start();
    let folder = tempfile::Builder::new().prefix("java").tempdir().unwrap();
    let mut project = lnk_testkit::Project::generate(folder.path(), Server::Jdtls.language(), 6).unwrap();
    let mut mcp = std::process::Command::new(env!("CARGO_BIN_EXE_lnk-link-code"));
    let client = McpClient::spawn(
        mcp.args(["mcp", "--no-service", "--config", "/dev/null", "--timeout", "270s"]).current_dir(project.root()),
    )
    .unwrap();
    let tally = EditLoop::new(1, 100).run(&mut project, |question| client.errors(question.file)).unwrap();
    assert!(tally.right.len() == 100 && tally.unconfirmed == 0, "{tally}");
}
