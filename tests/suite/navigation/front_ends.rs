//! The tools give the same data through `mcp`, `serve` and the terminal.

use std::process::Command;

use lnk_testkit::McpClient;
use serde_json::{Value, json};

use super::shop::shop;
use crate::support::Server;

const BINARY: &str = env!("CARGO_BIN_EXE_lnk-link-code");

on_servers!(every_front_end_gives_the_same_data: ty);
fn every_front_end_gives_the_same_data(server: Server) {
    let shop = shop(server);
    let project = project!(server, shop.fixture);
    project.write(shop.till, project.read(shop.till) + shop.fault);
    project.write("../config/lnk-code/config.toml", "languages.python.command = ['ty', 'server']\n");
    let command = |words: &str| {
        let mut command = Command::new(BINARY);
        command.args(words.split(' ')).current_dir(&project.root).env("CI", "1");
        command.env("XDG_CONFIG_HOME", project.root.with_file_name("config"));
        command
    };
    let mcp = McpClient::spawn(&mut command("mcp")).unwrap();
    let mut serve = command("serve --files . --timeout 270s --servers");
    serve.arg(server.spec(false)).arg("--programs-path").arg(std::env::var_os("PATH").unwrap());
    let serve = McpClient::spawn(serve.args(["--", BINARY, "sandbox", "run"])).unwrap();

    let (call, fault) = (project.position(shop.till, "cart.‸total()"), project.line(shop.till, shop.fault));
    let position = json!({"file_path": shop.till, "line": call.line(), "character": call.character()});
    let local = json!({"symbol": "amount", "file_path": shop.till, "line": call.line()});
    let cases = [
        ("diagnostics".to_owned(), json!({}), "/diagnostics/0/line", json!(fault)),
        (format!("definition {}:{call}", shop.till), position, "/places/0/within", json!("Cart")),
        (format!("references amount --in {}:{}", shop.till, call.line()), local, "/total", json!(2)),
        ("implementations Priced".into(), json!({"symbol": "Priced"}), "/places/0/text", json!("class Cart(Priced):")),
        ("callers total --depth 2".into(), json!({"symbol": "total", "depth": 2}), "/places/1/depth", json!(2)),
        ("symbols coup".into(), json!({"query": "coup"}), "/symbols/0/kind", json!("class")),
        ("hover Cart.total".into(), json!({"symbol": "Cart.total"}), "/text", json!("total of all items")),
        ("rename total worth".into(), json!({"symbol": "total", "new_name": "worth"}), "/diff", json!("cart.worth()")),
        (
            format!("move {} moved.py", shop.till),
            json!({"file_path": shop.till, "new_path": "moved.py"}),
            "/diff",
            json!("rename to moved.py"),
        ),
        (
            format!("fixes {}:{fault}", shop.till),
            json!({"file_path": shop.till, "line": fault}),
            "/fixes/0/diff",
            json!("import"),
        ),
    ];
    let listing = mcp.request("tools/list", json!({})).unwrap();
    assert!(listing["tools"].as_array().unwrap().len() == cases.len() && listing.to_string().len() <= 6500);

    for (words, arguments, pointer, expected) in cases {
        let printed = command(&format!("{words} --json")).output().unwrap();
        let data: Value = serde_json::from_slice(&printed.stdout).unwrap_or_else(|_| panic!("{words}: {printed:?}"));
        let found = data.pointer(pointer).unwrap_or(&Value::Null);
        let holds_it = found.as_str().zip(expected.as_str()).is_some_and(|(found, expected)| found.contains(expected));
        assert!((holds_it || *found == expected) && data["confirmed"] == true, "{words}: {data:#}");
        for client in [&mcp, &serve] {
            let answer = client.call(words.split(' ').next().unwrap(), arguments.clone()).unwrap();
            assert_eq!(answer.data, data, "{words}: {}", answer.text);
        }
    }
    let outline = |depth: u32| mcp.call("symbols", json!({"file_path": shop.cart, "depth": depth})).unwrap().text;
    assert!(outline(1).contains("Cart") && !outline(1).contains("total") && outline(2).contains("total"));
    project.apply(&String::from_utf8(command("rename total worth").output().unwrap().stdout).unwrap());
    assert!(project.read(shop.till).contains("cart.worth()"));
}
