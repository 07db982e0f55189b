//! One small project in each language: `sums` declares `add`, and `till` calls it.

use crate::support::{Language, Server};

pub(super) struct Kit {
    pub(super) fixture: &'static str,
    pub(super) sums: &'static str,
    pub(super) till: &'static str,
    /// The parameter of `add`, and two in its place.
    pub(super) parameters: (&'static str, &'static str),
    /// The call in `till`, marked where this server puts the error of a missing argument.
    pub(super) broken_call: &'static str,
    /// A line that can start a file, with wide characters before the mark of its one error.
    pub(super) mistake: &'static str,
    pub(super) comment: &'static str,
}

pub(super) fn of(server: Server) -> Kit {
    match server.language() {
        Language::Rust => Kit {
            fixture: "
                //- src/lib.rs
                pub mod sums;
                pub mod till;
                //- src/sums.rs
                pub fn add(first: i32) -> i32 { first }
                //- src/till.rs
                pub fn total() -> i32 { crate::sums::add(1) }
            ",
            sums: "src/sums.rs",
            till: "src/till.rs",
            parameters: ("first: i32", "first: i32, _second: i32"),
            broken_call: "pub fn total() -> i32 { ‸crate::sums::add(1) }",
            mistake: "/* é🦀 */\tpub const WRONG: i32 = ‸\"no\";",
            comment: "//",
        },
        Language::Go => Kit {
            fixture: r#"
                //- sums/sums.go
                package sums
                func Add(first int) int { return first }
                //- till/till.go
                package till
                import "example.com/shop/sums"
                func Total() int { return sums.Add(1) }
            "#,
            sums: "sums/sums.go",
            till: "till/till.go",
            parameters: ("first int", "first int, second int"),
            broken_call: "func Total() int { return sums.Add(1‸) }",
            mistake: "package sums; /* é🦀 */\tvar Wrong int = ‸\"no\"",
            comment: "//",
        },
        Language::Python => Kit {
            fixture: "
                //- sums.py
                def add(first: int) -> int: return first
                //- till.py
                from sums import add
                def total() -> int: return add(1)
            ",
            sums: "sums.py",
            till: "till.py",
            parameters: ("first: int", "first: int, second: int"),
            broken_call: "def total() -> int: return ‸add(1)",
            mistake: "wide = 'é🦀';\twrong: int = ‸\"no\"",
            comment: "#",
        },
        Language::TypeScript => Kit {
            fixture: "
                //- sums.ts
                export function add(first: number): number { return first; }
                //- till.ts
                import { add } from './sums';
                export const total = add(1);
            ",
            sums: "sums.ts",
            till: "till.ts",
            parameters: ("first: number", "first: number, second: number"),
            broken_call: "export const total = ‸add(1);",
            mistake: "/* é🦀 */\texport const ‸wrong: number = \"no\";",
            comment: "//",
        },
        _ => Kit {
            fixture: r#"
                //- sums.h
                static inline int add(int first) { return first; }
                //- till.c
                #include "sums.h"
                int total(void) { return add(1); }
            "#,
            sums: "sums.h",
            till: "till.c",
            parameters: ("int first", "int first, int second"),
            broken_call: "int total(void) { return ‸add(1); }",
            mistake: "/* é🦀 */\tstatic inline int wrong(void) { return ‸missing; }",
            comment: "//",
        },
    }
}
