//! lua-language-server, with the errors of its own `--check`.

use serde_json::json;

use crate::support::{User, errors};

const SHOP: &str = r#"
    //- .luarc.json
    {"workspace": {"ignoreDir": ["vendor"]}}
    //- vendor/old.lua
    not even lua
    //- sums.lua
    local sums = {}
    ---@param first integer
    function sums.add(first) return first end
    return sums
    //- till.lua
    local sums = require("sums")
    return sums.add(1)
"#;

#[test]
fn an_edit_breaks_a_caller_that_was_never_opened() {
    lnk_testkit::require_program("lua-language-server");
    let user = User::new(SHOP).with_servers();
    let client = user.mcp("");
    let ask = |arguments| client.call("diagnostics", arguments).unwrap().data;
    assert_eq!(errors(&ask(json!({"file_path": "sums.lua"}))), [""; 0]);
    for _ in 0..10 {
        user.shell("sed -i s/integer/string/ sums.lua");
        assert_eq!(errors(&ask(json!({}))), ["till.lua:2"]);
        user.shell("sed -i s/string/integer/ sums.lua; echo 'TOTAL = 1' > total.lua; echo 'return TOTAL' > use.lua");
        assert_eq!(errors(&ask(json!({}))), [""; 0]);
        user.shell("rm total.lua");
        assert_eq!(errors(&ask(json!({}))), ["use.lua:1"]);
        user.shell("rm use.lua");
    }
    let uses = client.call("references", json!({"symbol": "sums.add"})).unwrap().data;
    assert!(uses["total"] == 2 && uses["complete"] == true, "{uses:#}");

    user.write(".luarc.json", "{");
    assert_eq!(ask(json!({}))["gap_details"][0]["kind"], "configuration");
}
