//! Every tool on every server.

use lnk_code_core::Target;

use super::shop::shop;
use crate::support::{Server, options};

on_servers!(a_first_call_is_answered);
fn a_first_call_is_answered(server: Server) {
    let shop = shop(server);
    let project = project!(server, shop.fixture);
    project.check_places(project.workspace().definition(&Target::symbol(shop.method), &options()), shop.definition);
    assert_eq!(project.errors(), "");
    project.write(shop.till, project.read(shop.till) + shop.fault);
    assert_ne!(project.errors(), "");
}
