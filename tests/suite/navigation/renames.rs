//! What a rename takes along, what it refuses, and what it says that it left.

use lnk_code_core::Target;

use crate::support::{Language, Project, Server, confirmed, options};

/// Applies the rename, which must leave the old name in none of the files.
#[track_caller]
fn check_renames_all(project: &Project, target: &str, new_name: &str, files: &[&str]) {
    let patch = confirmed(project.workspace().rename(&Target::symbol(target), new_name, &options()));
    assert!(patch.verified, "{}", patch.diff);
    project.apply(&patch.diff);
    let old_name = target.rsplit(['.', ':']).next().unwrap();
    for file in files {
        assert!(!project.read(file).contains(old_name), "{file} keeps {old_name}:\n{}", patch.diff);
    }
}

#[track_caller]
fn check_refused(project: &Project, target: &Target, new_name: &str, words: &str) {
    let error = project.workspace().rename(target, new_name, &options()).unwrap_err();
    assert!(error.message().contains(words), "{new_name}: {error}");
}

on_servers!(a_method_is_renamed_with_its_interface_and_its_siblings: gopls, pyright, ty, tsc, clangd);
fn a_method_is_renamed_with_its_interface_and_its_siblings(server: Server) {
    let fixture = match server.language() {
        Language::Go => {
            r#"
            //- shape/shape.go
            package shape
            type Shape interface{ Area() int }
            //- box/box.go
            package box
            type Box struct{}
            func (Box) Area() int { return 1 }
            type Ball struct{}
            func (Ball) Area() int { return 2 }
            //- a.go
            package shop
            import ("example.com/shop/box"; "example.com/shop/shape")
            var shapes = []shape.Shape{box.Box{}, box.Ball{}}
            var Sum = shapes[0].Area() + box.Ball{}.Area()
            "#
        }
        Language::Python => {
            "
            //- shape.py
            class Shape:
                def Area(self) -> int: return 0
            //- box.py
            from shape import Shape
            class Box(Shape):
                def Area(self) -> int: return super().Area()
            class Ball(Shape):
                def Area(self) -> int: return 2
            def total(shape: Shape): return shape.Area() + Ball().Area()
            "
        }
        Language::TypeScript => {
            r#"
            //- shape.ts
            export interface Shape { Area(): number }
            //- box.ts
            import { Shape } from "./shape";
            export class Box implements Shape { Area() { return 1; } }
            export class Ball implements Shape { Area() { return 2; } }
            export const total = (shape: Shape) => shape.Area() + new Ball().Area();
            "#
        }
        _ => {
            r#"
            //- shape.h
            struct Shape { virtual int Area() = 0; };
            //- box.cpp
            #include "shape.h"
            struct Box : Shape { int Area() override { return 1; } };
            //- ball.cpp
            #include "shape.h"
            struct Ball : Shape { int Area() override { return 2; } };
            int total(Shape &shape) { return shape.Area() + Ball().Area(); }
            "#
        }
    };
    let project = project!(server, fixture);
    let files: Vec<&str> = fixture.lines().filter_map(|line| line.trim().strip_prefix("//- ")).collect();
    check_renames_all(&project, "Shape.Area", "Size", &files);
    check_renames_all(&project, "Box.Size", "Extent", &files);
}

on_servers!(a_keyword_and_a_name_that_captures_a_use_are_refused: rust_analyzer, gopls, ty, tsc, clangd);
fn a_keyword_and_a_name_that_captures_a_use_are_refused(server: Server) {
    let fixture = match server.language() {
        Language::Rust => "//- src/lib.rs\npub fn limit() -> u8 { 9 }\npub fn clamp(top: u8) -> u8 { top + limit() }",
        Language::Go => "//- a.go\npackage a\nconst limit = 9\nfunc Clamp(top int) int { return top + limit }",
        Language::Python => "//- a.py\nlimit = 9\ndef clamp(top): return top + limit",
        Language::TypeScript => "//- a.ts\nconst limit = 9;\nexport const clamp = (top: number) => top + limit;",
        _ => "//- a.c\nint limit = 9;\nint clamp(int top) { return top + limit; }",
    };
    let project = project!(server, fixture);
    let file = fixture.lines().next().unwrap().trim_start_matches("//- ");
    check_refused(&project, &Target::symbol("limit"), "return", "is a keyword");
    check_refused(&project, &Target::symbol("limit"), "top", "");
    check_refused(&project, &project.at(file, "‸top +"), "limit", "");
}

on_servers!(a_python_rename_minds_imports_bases_and_what_it_leaves: pyright, ty);
fn a_python_rename_minds_imports_bases_and_what_it_leaves(server: Server) {
    let project = project!(
        server,
        r#"
        //- sums.py
        __all__ = ["twice"]
        def twice(): ...
        def other(size): return size
        //- sums.pyi
        def twice() -> None: ...
        //- use.py
        import threading
        from sums import twice
        class Job(threading.Thread):
            def run(self): twice(); print(dict(size=1))
        def taken(): ...
        //- README.md
        Call twice.
        //- old/script
        #!/usr/bin/env python3
        twice()
        "#
    );
    let twice = Target::symbol("twice");
    check_refused(&project, &twice, "taken", "line 5 of use.py already uses `taken`");
    check_refused(&project, &twice, "print", "already uses `print`");
    check_refused(&project, &Target::symbol("Job.run"), "work", "overrides a member of `Thread`");

    let answer = project.workspace().rename(&twice, "size", &options().exclude(["old/"]).unwrap()).unwrap();
    assert!(
        answer.notes().iter().any(|note| note.ends_with("2 places: see old/script:2, README.md:1.")),
        "{answer:#?}"
    );
    project.apply(&confirmed(Ok(answer)).diff);
    assert!(["sums.py", "sums.pyi", "use.py"].iter().all(|file| !project.read(file).contains("twice")));
}
