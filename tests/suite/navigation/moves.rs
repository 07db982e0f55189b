//! A move's diff applies, updates the imports, and leaves the project passing its own check.

use lnk_code_core::ErrorKind;

use crate::support::{Project, Server, confirmed, options};

#[track_caller]
fn apply_move(project: &Project, from: &str, to: &str) {
    let answer = project.workspace().move_path(from, to, &options());
    let described = format!("{from} to {to}: {answer:#?}");
    let patch = confirmed(answer);
    assert!(patch.verified, "{described}");
    project.apply(&patch.diff);
    assert!(project.root.join(to).exists() && !project.root.join(from).exists(), "{described}");
    assert_eq!(project.errors(), "", "{described}");
}

#[track_caller]
fn refusal(project: &Project, from: &str, to: &str) -> ErrorKind {
    project.workspace().move_path(from, to, &options()).unwrap_err().kind()
}

on_servers!(a_script_and_a_folder_move_with_their_imports: typescript_language_server, tsc);
fn a_script_and_a_folder_move_with_their_imports(server: Server) {
    let project = project!(
        server,
        r#"
        //- src/money.ts
        export const cent = 1;
        //- src/cart/index.ts
        export { total } from "./total";
        //- src/cart/total.ts
        import { cent } from "../money";
        export const total = 2 * cent;
        //- src/till.ts
        import { total } from "./cart";
        export const due = total;
        "#
    );
    apply_move(&project, "src/money.ts", "src/units/cash.ts");
    assert!(project.read("src/cart/total.ts").contains(r#""../units/cash""#));
    apply_move(&project, "src/cart", "src/shop/basket");
    assert!(project.read("src/till.ts").contains(r#""./shop/basket""#));
    apply_move(&project, "src/shop/basket/index.ts", "src/shop/basket/all.ts");
}

const PYTHON: &str = r#"
    //- store/__init__.py
    //- store/money.py
    CENT = 1
    //- store/parts/__init__.py
    //- store/cart.py
    from . import money
    from .money import CENT
    def cart() -> int: return CENT + money.CENT
    //- store/till.py
    import sys
    from . import cart, money
    from .cart import cart as load
    if sys.platform == "win32":
        from store.cart import cart as on_windows
    def due(items: list[int]) -> int: return cart.cart() + load() + money.CENT
    def other(cart: str) -> str: return cart.upper()
    //- main.py
    import store.cart
    import store.cart as short
    from store import (
        money,
        cart,
    )
    print(store.cart.cart(), short.cart(), cart.cart(), money.CENT, "store.cart")
    "#;

on_servers!(a_module_moves_in_its_package_and_out_of_it: pyright, ty);
fn a_module_moves_in_its_package_and_out_of_it(server: Server) {
    let project = project!(server, PYTHON);
    let answer = project.workspace().move_path("store/cart.py", "store/basket.py", &options()).unwrap();
    assert_eq!(answer.notes(), ["After the diff, 1 line may still name the old path: see main.py:7."]);
    apply_move(&project, "store/cart.py", "store/basket.py");
    let till = project.read("store/till.py");
    assert!(till.contains("from store.basket import cart as") && till.contains("return cart.upper()"), "{till}");

    apply_move(&project, "store/basket.py", "store/parts/bag.py");
    assert!(project.read("store/parts/bag.py").starts_with("from .. import money\nfrom ..money import CENT\n"));
    assert!(project.read("store/till.py").contains("from .parts import bag\nfrom . import money\n"));
    project.write("store/parts/tag.py", "from ..parts.bag import cart\n");
    apply_move(&project, "store/parts", "store/pieces");
    assert_eq!(project.read("store/pieces/tag.py"), "from .bag import cart\n");
    apply_move(&project, "store/money.py", "cash.py");
    apply_move(&project, "store", "market");
    assert!(project.read("market/till.py").contains("from market.pieces.bag import cart as on_windows"));
}

on_servers!(what_no_checker_would_see_is_kept_right_or_is_a_gap: pyright, ty);
fn what_no_checker_would_see_is_kept_right_or_is_a_gap(server: Server) {
    let project = project!(
        server,
        r#"
        //- loose/one.py
        from .two import X
        //- loose/two.py
        X = 1
        //- store/__init__.py
        __all__ = ["tax"]
        //- store/tax.py
        //- store/cart.py
        X = 1
        //- scripts/helper.py
        //- scripts/run.py
        import helper
        //- main.py
        import sys
        from store import cart
        def size(data): return cart.X + len(data)
        if sys.platform == "win32":
            print(cart)
        "#
    );
    apply_move(&project, "loose/two.py", "loose/second.py");
    apply_move(&project, "loose/one.py", "loose/first.py");
    assert_eq!(project.read("loose/first.py"), "from .second import X\n");
    apply_move(&project, "store/cart.py", "store/data.py");
    assert!(project.read("main.py").contains("from store import data as cart\ndef size(data): return cart.X"));

    for (from, to, place) in [
        ("store/tax.py", "store/vat.py", "store/__init__.py:1"),
        ("scripts/run.py", "scripts/old/run.py", "scripts/run.py:1"),
    ] {
        let answer = project.workspace().move_path(from, to, &options()).unwrap();
        let (completeness, patch) = answer.parts();
        assert!(!patch.verified && completeness.gaps()[0].message().ends_with(place), "{answer:#?}");
    }
}

on_servers!(a_path_that_cannot_be_is_refused: pyright);
fn a_path_that_cannot_be_is_refused(server: Server) {
    let project = project!(server, PYTHON);
    for to in ["main.py", "store/parts", "main.py/cart.py"] {
        assert_eq!(refusal(&project, "store/cart.py", to), ErrorKind::InvalidArgument, "{to}");
    }
    assert_eq!(refusal(&project, "store", "store/parts/inner"), ErrorKind::InvalidArgument);
    assert_eq!(refusal(&project, "store/cart.py", "../cart.py"), ErrorKind::OutsideFolder);
    assert_eq!(refusal(&project, "store/none.py", "store/some.py"), ErrorKind::File);
    assert_eq!(refusal(&project, "store/cart.py", "store/my-cart.py"), ErrorKind::Unsupported);
}

on_servers!(a_module_takes_its_folder_along: rust_analyzer);
fn a_module_takes_its_folder_along(server: Server) {
    let project = project!(
        server,
        r#"
        //- src/lib.rs
        pub mod cart;
        pub mod till;
        //- src/cart.rs
        pub mod total;
        #[cfg(windows)]
        pub const UNIT: &str = "unchanged, though it moves";
        //- src/cart/total.rs
        pub const SUM: u32 = 1;
        //- src/till/mod.rs
        pub const DUE: u32 = crate::cart::total::SUM;
        //- tests/sums.rs
        #[test]
        fn sums() {}
        "#
    );
    apply_move(&project, "src/cart.rs", "src/basket.rs");
    assert!(project.root.join("src/basket/total.rs").exists());
    apply_move(&project, "src/till", "src/counter");
    apply_move(&project, "tests/sums.rs", "tests/totals.rs");
    assert_eq!(refusal(&project, "src/lib.rs", "src/top.rs"), ErrorKind::Unsupported);
    assert_eq!(refusal(&project, "src/basket/total.rs", "src/total.rs"), ErrorKind::Unsupported);
}

on_servers!(a_package_moves_with_those_inside_it: gopls);
fn a_package_moves_with_those_inside_it(server: Server) {
    let project = project!(
        server,
        r#"
        //- go.mod
        module example.com/shop

        go 1.21
        //- cart/cart.go
        package cart

        import "example.com/shop/cart/tax"

        const Total = tax.Rate
        //- cart/tax/tax.go
        package tax

        const Rate = 1
        //- cart-old/old.go
        package old

        const Total = 2
        //- till_windows.go
        package shop

        import _ "example.com/shop/cart"
        //- till.go
        package shop

        import (
        	"example.com/shop/cart"
        	old "example.com/shop/cart-old"
        )

        const Due = cart.Total + old.Total
        "#
    );
    apply_move(&project, "cart/cart.go", "cart/total.go");
    assert_eq!(refusal(&project, "cart/total.go", "total.go"), ErrorKind::Unsupported);
    let answer = project.workspace().move_path("cart/total.go", "cart/total_test.go", &options()).unwrap();
    assert!(!answer.parts().1.verified, "{answer:#?}");

    let example = "package demo\n\nimport _ \"example.com/shop/cart\"\n";
    for (folder, replace) in [("published", ""), ("local", "replace example.com/shop => ../..")] {
        let manifest = format!("module demo\ngo 1.21\nrequire example.com/shop v1.0.0\n{replace}\n");
        project.write(format!("_examples/{folder}/go.mod"), manifest);
        project.write(format!("_examples/{folder}/demo.go"), example);
    }
    let answer = project.workspace().move_path("cart", "internal/cart", &options()).unwrap();
    project.apply(&answer.parts().1.diff);
    assert!(project.read("till_windows.go").contains("example.com/shop/internal/cart"));
    assert!(project.read("_examples/local/demo.go").contains("example.com/shop/internal/cart"));
    assert_eq!(project.read("_examples/published/demo.go"), example);
    std::fs::remove_dir_all(project.root.join("_examples")).unwrap();
    assert_eq!(project.errors(), "");
}

on_servers!(a_server_that_cannot_move_files_says_so: clangd);
fn a_server_that_cannot_move_files_says_so(server: Server) {
    let project = project!(server, "//- cart.c\nint total;\n");
    assert_eq!(refusal(&project, "cart.c", "basket.c"), ErrorKind::Unsupported);
}
