//! Long lists: a server's cap, our pages, and what each place carries.

use lnk_code_core::{ErrorKind, Scope, Target};

use crate::support::{Language, Server, confirmed, options};

/// More than any server's cap on a search for symbols, and more than a page.
const MANY: usize = 300;

on_servers!(no_cap_hides_a_match_and_pages_join_up: rust_analyzer, gopls, tsc, clangd);
fn no_cap_hides_a_match_and_pages_join_up(server: Server) {
    let (head, each) = match server.language() {
        Language::Rust => ("//- src/lib.rs\npub fn hub() {}", "pub struct T@; impl T@ { pub fn run() { hub() } }"),
        Language::Go => ("//- a.go\npackage a\nfunc hub() {}", "type T@ int\nfunc (T@) run() { hub() }"),
        Language::TypeScript => ("//- a.ts\nfunction hub() {}", "class T@ { run() { hub(); } }"),
        _ => ("//- a.cpp\nvoid hub() {}", "struct T@ { void run() { hub(); } };"),
    };
    let types: Vec<_> = (0..MANY).map(|number| each.replace('@', &number.to_string())).collect();
    let project = project!(server, &format!("{head}\n{}", types.join("\n")));
    let workspace = project.workspace();

    assert_eq!(confirmed(workspace.definition(&Target::symbol("run"), &options())).total, MANY);
    assert_eq!(confirmed(workspace.symbols("run", &Scope::all(), &options())).total, MANY);
    let last = confirmed(workspace.definition(&Target::symbol("T299.run"), &options())).items;
    assert_eq!(last.iter().map(|place| place.within.as_deref()).collect::<Vec<_>>(), [Some("T299")]);
    let error = workspace.references(&Target::symbol("run"), &options()).unwrap_err();
    assert!(error.kind() == ErrorKind::AmbiguousSymbol && error.message().starts_with("300 symbols"), "{error}");

    let page = |offset| confirmed(workspace.references(&Target::symbol("hub"), &options().offset(offset)));
    let (first, second, past) = (page(0), page(200), page(1000));
    assert_eq!([&first, &second, &past].map(|page| (page.items.len(), page.total)), [(200, 301), (101, 301), (0, 301)]);
    let callers = first.items.iter().chain(&second.items).skip(1).map(|place| place.within.clone().unwrap());
    assert!(callers.map(|caller| caller.replace("::", ".")).eq((0..MANY).map(|number| format!("T{number}.run"))));
}

on_servers!(a_place_carries_its_line_its_symbol_and_its_context: ty);
fn a_place_carries_its_line_its_symbol_and_its_context(server: Server) {
    let project = project!(
        server,
        "
        //- a.py
        def hub(): ...
        class Cart:
            def total(self):
                amount = hub()
                return len([amount])
        "
    );
    let workspace = project.workspace();
    let places = confirmed(workspace.references(&Target::symbol("hub"), &options().context(1))).items;
    let [declaration, call] = &places[..] else { panic!("{places:#?}") };
    assert_eq!(declaration.context, [(1, "def hub(): ...".into()), (2, "class Cart:".into())]);
    assert_eq!((call.text.as_deref(), call.within.as_deref()), (Some("amount = hub()"), Some("Cart.total")));
    assert_eq!(call.context.iter().map(|(number, _)| *number).collect::<Vec<_>>(), [3, 4, 5]);

    // A dependency has docs, and a place, but none of its source is quoted.
    let outside = &confirmed(workspace.definition(&Target::symbol("len"), &options().context(1))).items[0];
    assert!(outside.path.is_absolute() && outside.text.is_none() && outside.context.is_empty(), "{outside:?}");
    let hover = confirmed(workspace.hover(&Target::symbol("len"), &options())).text;
    assert!(hover.contains("Sized") && hover.contains("number of items"), "{hover}");
}

on_servers!(callers_end_on_mutual_recursion: gopls);
fn callers_end_on_mutual_recursion(server: Server) {
    let project = project!(
        server,
        "
        //- a.go
        package a
        type Kind int
        func even(n int) bool { return n == 0 || odd(n-1) }
        func odd(n int) bool { return n != 0 && even(n-1) }
        "
    );
    project.check_places(
        project.workspace().callers(&Target::symbol("odd"), &options().depth(10)),
        "
        a.go: func even(n int) bool { return n == 0 || ‸odd(n-1) }
        a.go: func odd(n int) bool { return n != 0 && ‸even(n-1) }
        ",
    );
    let error = project.workspace().callers(&Target::symbol("Kind"), &options()).unwrap_err();
    assert!(error.message().contains("use references"), "{error}");
}

on_servers!(implementations_reach_a_subclass_of_a_subclass: ty, tsc, clangd);
fn implementations_reach_a_subclass_of_a_subclass(server: Server) {
    let fixture = match server.language() {
        Language::Python => {
            "//- a.py\nclass Shape: ...\nclass Box(Shape): ...\n//- b.py\nfrom a import Box\nclass Cube(Box): ..."
        }
        Language::TypeScript => {
            "//- a.ts\ninterface Shape { size?: 1 }\nclass Box implements Shape {}\n//- b.ts\nclass Cube extends Box {}"
        }
        _ => {
            "//- a.h\nnamespace geo { struct Shape {}; struct Box : Shape { Box(); }; }\n\
             //- a.cpp\n#include \"a.h\"\nusing namespace geo;\nBox::Box() {}\n\
             //- b.cpp\n#include \"a.h\"\nstruct Cube : geo::Box {};"
        }
    };
    let project = project!(server, fixture);
    let total = |name| confirmed(project.workspace().implementations(&Target::symbol(name), &options())).total;
    assert_eq!([total("Shape"), total("Box"), total("Cube")], [2, 1, 0]);
}
