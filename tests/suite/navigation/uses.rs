//! Uses that a server's own references leave out.

use lnk_code_core::{Scope, Target};

use crate::support::{Language, Project, Server, check, confirmed, options};

#[track_caller]
fn check_references(project: &Project, name: &str, expected: &str) {
    project.check_places(project.workspace().references(&Target::symbol(name), &options()), expected);
}

#[track_caller]
fn check_callers(project: &Project, name: &str, expected: &str) {
    project.check_places(project.workspace().callers(&Target::symbol(name), &options()), expected);
}

#[track_caller]
fn check_implementations(project: &Project, name: &str, expected: &str) {
    project.check_places(project.workspace().implementations(&Target::symbol(name), &options()), expected);
}

/// The files that the gaps of a search for references name.
fn gaps(project: &Project, name: &str) -> Vec<String> {
    let answer = project.workspace().references(&Target::symbol(name), &options()).unwrap();
    answer.completeness().gaps().iter().flat_map(|gap| gap.files()).map(|file| file.display().to_string()).collect()
}

on_servers!(python_uses_through_aliases_stubs_and_classes: pyright, ty);
fn python_uses_through_aliases_stubs_and_classes(server: Server) {
    let project = project!(
        server,
        r#"
        //- sums.py
        __all__ = ["twice"]
        def twice(): ...
        //- api.py
        from sums import twice as double
        //- use.py
        from api import double
        from fast import add
        def run(): double(); add()
        //- tool
        #!/usr/bin/env python3
        import sums
        sums.twice()
        //- fast.py
        def add(): ...
        //- fast.pyi
        def add() -> None: ...
        //- shapes.py
        from typing import Protocol
        class Sized(Protocol):
            def size(self) -> int: ...
        class Box:
            def __init__(self): ...
            def __len__(self): return 1
            def size(self): return 1
        //- cubes.py
        from shapes import Box as Base
        class Cube(Base):
            def size(self): return 3
        cube = Cube()
        "#
    );
    let twice = r#"
        api.py: from sums import ‸twice as double
        api.py: from sums import twice as ‸double
        sums.py: __all__ = ["‸twice"]
        sums.py: def ‸twice(): ...
        tool: sums.‸twice()
        use.py: from api import ‸double
        use.py: def run(): ‸double(); add()"#;
    check_references(&project, "twice", twice);
    check_callers(&project, "twice", "tool: sums.‸twice()\nuse.py: def run(): ‸double(); add()");
    let add = "
        fast.py: def ‸add(): ...
        fast.pyi: def ‸add() -> None: ...
        use.py: from fast import ‸add
        use.py: def run(): double(); ‸add()";
    check_references(&project, "add", add);
    check_references(&project, "Box.__init__", "cubes.py: cube = ‸Cube()\nshapes.py: def ‸__init__(self): ...");
    assert!(project.workspace().references(&Target::symbol("__len__"), &options()).unwrap().complete().is_err());

    check_implementations(&project, "Sized", "cubes.py: class ‸Cube(Base):\nshapes.py: class ‸Box:");
    check_implementations(&project, "Box.size", "cubes.py: def ‸size(self): return 3");

    project.write("page.html", "<p>Click twice.</p>\n");
    project.write("mail.j2", "<p>{{ twice() }}</p>\n");
    assert_eq!(gaps(&project, "twice"), ["mail.j2"]);
}

on_servers!(rust_uses_through_aliases_and_in_inactive_code: rust_analyzer);
fn rust_uses_through_aliases_and_in_inactive_code(server: Server) {
    let project = project!(
        server,
        r#"
        //- src/lib.rs
        pub mod sums;
        pub use sums::twice as double;
        pub fn run() -> u32 { double(); sums::LIMIT as u32 }
        #[cfg(feature = "off")]
        pub fn gated() { sums::twice() }
        pub trait Shape { fn area(&self); }
        impl Shape for u8 { fn area(&self) {} }
        #[cfg(feature = "off")]
        impl<T: Shape> Shape for Box<T> { fn area(&self) {} }
        //- src/sums.rs
        pub const LIMIT: u8 = 1;
        pub fn twice() {}
        //- Cargo.toml
        [package]
        name = "shop"
        edition = "2021"
        //- apart/Cargo.toml
        [package]
        name = "apart"
        [workspace]
        //- apart/src/lib.rs
        pub fn f() { twice() }
        "#
    );
    let calls = "
        src/lib.rs: pub fn run() -> u32 { ‸double(); sums::LIMIT as u32 }
        src/lib.rs: pub fn gated() { sums::‸twice() }";
    check_callers(&project, "shop::sums::twice", calls);
    assert_eq!(confirmed(project.workspace().references(&Target::symbol("LIMIT"), &options())).total, 2);
    let shapes = "
        src/lib.rs: impl Shape for ‸u8 { fn area(&self) {} }
        src/lib.rs: impl<T: Shape> Shape for ‸Box<T> { fn area(&self) {} }";
    check_implementations(&project, "Shape", shapes);
    let areas = "
        src/lib.rs: impl Shape for u8 { fn ‸area(&self) {} }
        src/lib.rs: impl<T: Shape> Shape for Box<T> { fn ‸area(&self) {} }";
    check_implementations(&project, "area", areas);
    let patch = project.workspace().rename(&Target::symbol("Shape::area"), "size", &options()).unwrap().into_parts().1;
    project.apply(&patch.diff);
    assert!(!project.read("src/lib.rs").contains("area"), "{}", patch.diff);
}

on_servers!(the_first_answer_has_the_uses_that_do_not_contain_the_name: typescript_language_server, tsc, clangd);
fn the_first_answer_has_the_uses_that_do_not_contain_the_name(server: Server) {
    if server.language() == Language::C {
        let project = project!(
            server,
            r#"
            //- shape.h
            struct Shape { Shape(int); };
            using Form = Shape;
            //- a.cpp
            #include "shape.h"
            void draw() { Form form(1); }
            "#
        );
        let places = confirmed(project.workspace().references(&Target::symbol("Shape::Shape"), &options())).items;
        return check(&project.shown(&places[..1]), "a.cpp: void draw() { Form ‸form(1); }");
    }
    let project = project!(
        server,
        r#"
        //- package.json
        {}
        //- lib/tsconfig.json
        {"compilerOptions": {"lib": ["es5"]}}
        //- lib/sums.ts
        export default function twice() {}
        export interface Shape { area(): void }
        export class Box implements Shape { area() {} }
        //- one/tsconfig.json
        {"compilerOptions": {"lib": ["es5"]}}
        //- one/a.ts
        import double from "../lib/sums";
        double();
        //- two/tsconfig.json
        {"compilerOptions": {"lib": ["es5"]}}
        //- two/b.ts
        import { Box } from "../lib/sums";
        export class Cube extends Box {}
        "#
    );
    let shapes = "
        lib/sums.ts: export class ‸Box implements Shape { area() {} }
        two/b.ts: export class ‸Cube extends Box {}";
    check_implementations(&project, "Shape", shapes);
    check_callers(&project, "twice", "one/a.ts: ‸double();");
}

on_servers!(go_uses_in_other_builds_and_other_modules: gopls);
fn go_uses_in_other_builds_and_other_modules(server: Server) {
    let project = project!(
        server,
        r#"
        //- go.mod
        module shop
        go 1.21
        //- a.go
        package shop
        func Twice() { open() }
        type Routes interface{ Routes() }
        type Mux struct{}
        func (Mux) Routes() {}
        //- open_linux.go
        package shop
        func open() {}
        //- open_windows.go
        package shop
        func open() { Twice() }
        //- tool/go.mod
        module tool
        go 1.21
        require shop v0.0.0
        replace shop => ../
        //- tool/main.go
        package main
        import "shop"
        func run() { shop.Twice() }
        func main() { run() }
        "#
    );
    let folder = || format!("{:?}", project.workspace().diagnostics(&Scope::all(), &options()).unwrap());
    let before = folder();
    let twice = "
        a.go: func ‸Twice() { open() }
        open_windows.go: func open() { ‸Twice() }
        tool/main.go: func run() { shop.‸Twice() }";
    check_references(&project, "Twice", twice);
    project.check_places(project.workspace().references(&project.at("open_windows.go", "‸Twice"), &options()), twice);
    assert_eq!(folder(), before);

    let callers = project.workspace().callers(&Target::symbol("Twice"), &options().depth(2)).unwrap().into_parts().1;
    assert!(project.shown(&callers.items).ends_with("tool/main.go: func main() { ‸run() }"), "{callers:#?}");
    // The other platform's `open` is another symbol, which a rename would have to take along.
    let open = project.workspace().references(&Target::symbol_in("open", "open_linux.go"), &options()).unwrap();
    assert!(open.complete().unwrap_err()[0].message().starts_with("open_windows.go was not searched"));
    check_implementations(&project, "Routes", "a.go: type ‸Mux struct{}");

    project.apply(&confirmed(project.workspace().rename(&Target::symbol("Twice"), "Double", &options())).diff);
    assert!(
        project.read("tool/main.go").contains("shop.Double()") && project.read("open_windows.go").contains("Double")
    );
}

on_servers!(a_search_for_symbols_names_the_files_that_no_server_reads: ty);
fn a_search_for_symbols_names_the_files_that_no_server_reads(server: Server) {
    let project = project!(server, "//- a.py\ndef twice(): ...\n//- Gemfile\n//- b.rb\ndef twice; end");
    let answer = project.workspace().symbols("twi", &Scope::all(), &options()).unwrap();
    assert!(answer.complete().unwrap_err()[0].message().starts_with("b.rb was not searched"), "{answer:#?}");
}
