//! What each way of naming a symbol means, in each language.

use super::cases::check_targets;
use crate::support::Server;

on_servers!(rust: rust_analyzer);
fn rust(server: Server) {
    let project = project!(
        server,
        r#"
        //- src/lib.rs
        mod parse;
        pub mod till;
        pub use parse::{Parser, Token as Word};
        macro_rules! unit { ($name:ident) => { pub struct $name; }; }
        unit!(Made);
        pub fn r#match() {}
        //- src/parse.rs
        use std::fmt;
        pub struct Parser<'a, T> { pub depth: &'a T }
        pub enum Token { Open, Close { depth: u8 } }
        impl<'a, T> Parser<'a, T> {
            /// Like `new`.
            #[doc(alias = "a new")] /* new */ pub fn new(depth: &'a T) -> Self { Parser { depth } }
            pub fn depth(&self) {}
        }
        impl Token {
            pub fn new() -> Self { Token::Open }
        }
        impl fmt::Display for Token {
            fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { Ok(()) }
        }
        impl fmt::Debug for Token {
            fn fmt(&self, _f: &mut fmt::Formatter) -> fmt::Result { Ok(()) }
        }
        pub trait Visit { fn visit(&self); }
        impl<F: Fn() -> u8> Visit for Parser<'_, F> { fn visit(&self) {} }
        //- src/till.rs
        use crate::Word;
        pub const LIMIT: u8 = 1;
        pub fn run(count: u8) -> Word {
            // The count goes up.
            let count = count + 1;
            std::mem::drop(count);
            Some(1).is_some();
            Word::new()
        }
        "#
    );
    check_targets(
        &project,
        r#"
        Parser
          src/parse.rs: pub struct ‸Parser<'a, T> { pub depth: &'a T }
        shop::Parser
          src/parse.rs: pub struct ‸Parser<'a, T> { pub depth: &'a T }
        crate::parse::Parser::<u8>::new()
          src/parse.rs: #[doc(alias = "a new")] /* new */ pub fn ‸new(depth: &'a T) -> Self { Parser { depth } }
        new
          several
          src/parse.rs: #[doc(alias = "a new")] /* new */ pub fn ‸new(depth: &'a T) -> Self { Parser { depth } }
          src/parse.rs: pub fn ‸new() -> Self { Token::Open }
        new in src/till.rs
          src/parse.rs: pub fn ‸new() -> Self { Token::Open }
        new in src/parse.rs at Like `new`
          src/parse.rs: #[doc(alias = "a new")] /* new */ pub fn ‸new(depth: &'a T) -> Self { Parser { depth } }
        Parser::new in src/till.rs
          src/parse.rs: #[doc(alias = "a new")] /* new */ pub fn ‸new(depth: &'a T) -> Self { Parser { depth } }
        Parser::new in src/till.rs at Word::new()
          none, nearest: Word::new()
        Parser.depth
          src/parse.rs: pub struct Parser<'a, T> { pub ‸depth: &'a T }
        Parser::depth
          src/parse.rs: pub fn ‸depth(&self) {}
        Token::Close::depth
          src/parse.rs: pub enum Token { Open, Close { ‸depth: u8 } }
        Word
          src/parse.rs: pub enum ‸Token { Open, Close { depth: u8 } }
        <Token as Debug>::fmt
          src/parse.rs: fn ‸fmt(&self, _f: &mut fmt::Formatter) -> fmt::Result { Ok(()) }
        Visit::visit
          src/parse.rs: pub trait Visit { fn ‸visit(&self); }
        Parser::visit
          src/parse.rs: impl<F: Fn() -> u8> Visit for Parser<'_, F> { fn ‸visit(&self) {} }
        Made
          src/lib.rs: unit!(‸Made);
        unit!
          src/lib.rs: macro_rules! ‸unit { ($name:ident) => { pub struct $name; }; }
        r#match
          src/lib.rs: pub fn r#‸match() {}
        till
          src/lib.rs: pub mod ‸till;
        LIMIT
          src/till.rs: pub const ‸LIMIT: u8 = 1;
        Option::is_some
          outside: option
        Result::is_some
          none
        mem::drop
          outside: mod
        count in src/till.rs at pub fn run
          src/till.rs: pub fn run(‸count: u8) -> Word {
        count in src/till.rs at drop(count)
          src/till.rs: let ‸count = count + 1;
        count in src/till.rs at let count
          several
          src/till.rs: pub fn run(‸count: u8) -> Word {
          src/till.rs: let ‸count = count + 1;
        count in src/till.rs at The count
          none, nearest: // The count goes up.
        Praser
          none, nearest: struct Parser
        Tokens::new
          none, nearest: function Token::new
        src/till.rs at Word::ne‸w()
          src/parse.rs: pub fn ‸new() -> Self { Token::Open }
        src/till.rs at The ‸count
          none, nearest: // The count goes up.
        src/till.rs at ‸pub fn run
          src/till.rs: pub fn ‸run(count: u8) -> Word {
        src/till.rs at pub ‸fn run
          src/till.rs: pub fn ‸run(count: u8) -> Word {
        "#,
    );
}

on_servers!(go: gopls);
fn go(server: Server) {
    let project = project!(
        server,
        r#"
        //- go-cart/cart.go
        package cart

        import "strings"

        type Cart[T any] struct{ Items []T }
        type Bill struct{ Total int }
        type Gift struct{ Bill }

        // Total is the total.
        func (c *Cart[T]) Total() int { return len(c.Items) }
        func New(name string) string {
        	short := strings.TrimSpace(name)
        	return short + new(strings.Builder).String()
        }

        const (
        	First = iota
        	Second
        )
        //- main.go
        package main

        import "example.com/shop/go-cart"

        func New() {}
        func main() { println(cart.New(""), cart.Gift{}.Total) }
        "#
    );
    check_targets(
        &project,
        r#"
        (*Cart).Total
          go-cart/cart.go: func (c *Cart[T]) ‸Total() int { return len(c.Items) }
        cart.Cart.Total
          go-cart/cart.go: func (c *Cart[T]) ‸Total() int { return len(c.Items) }
        Total
          several
          go-cart/cart.go: type Bill struct{ ‸Total int }
          go-cart/cart.go: func (c *Cart[T]) ‸Total() int { return len(c.Items) }
        Total in main.go
          go-cart/cart.go: type Bill struct{ ‸Total int }
        Bill
          go-cart/cart.go: type ‸Bill struct{ Total int }
        New
          several
          go-cart/cart.go: func ‸New(name string) string {
          main.go: func ‸New() {}
        cart.New
          go-cart/cart.go: func ‸New(name string) string {
        example.com/shop/go-cart.New
          go-cart/cart.go: func ‸New(name string) string {
        main.New
          main.go: func ‸New() {}
        Second
          go-cart/cart.go: ‸Second
        strings.Builder.String
          outside: builder
        strings.TrimSpace
          outside: strings
        name in go-cart/cart.go at short :=
          go-cart/cart.go: func New(‸name string) string {
        go-cart/cart.go at is the ‸total
          none, nearest: // Total is the total.
        cart.Total
          none, nearest: method Cart.Total
        main.go at ‸func main
          main.go: func ‸main() { println(cart.New(""), cart.Gift{}.Total) }
        "#,
    );
}

on_servers!(python: pyright, ty);
fn python(server: Server) {
    let project = project!(
        server,
        r#"
        //- store/__init__.py
        from .cart import Cart as Cart, load as load
        //- store/cart.py
        import json
        from typing import overload

        def route(name: str): return lambda function: function

        LIMIT = 1

        class Base:
            def save(self) -> None: ...

        class Cart(Base):
            def __init__(self, items: int):
                self.items = items

            @property
            def total(self) -> int: return self.items

            @total.setter
            def total(self, value: int) -> None: ...

        @route("load")  # load
        def load(text: str):
            parsed = json.loads(text)
            return parsed

        @overload
        def pick(one: int) -> int: ...
        @overload
        def pick(one: str) -> str: ...
        def pick(one): return one
        //- main.py
        from store import Cart, load as read
        from store.cart import LIMIT

        def total() -> int: return Cart(LIMIT).total
        read("")
        //- store/till.py
        cart = None
        "#
    );
    check_targets(
        &project,
        r#"
        Cart
          store/cart.py: class ‸Cart(Base):
        store.Cart
          store/cart.py: class ‸Cart(Base):
        load
          store/cart.py: def ‸load(text: str):
        load in store/cart.py at @route("load")
          store/cart.py: def ‸load(text: str):
        read
          store/cart.py: def ‸load(text: str):
        LIMIT
          store/cart.py: ‸LIMIT = 1
        LIMIT in main.py
          store/cart.py: ‸LIMIT = 1
        Cart.items
          store/cart.py: self.‸items = items
        Cart.__init__
          store/cart.py: def ‸__init__(self, items: int):
        Cart.total
          store/cart.py: def ‸total(self) -> int: return self.items
          store/cart.py: def ‸total(self, value: int) -> None: ...
        main.total
          main.py: def ‸total() -> int: return Cart(LIMIT).total
        Cart.total in main.py at def total
          store/cart.py: def ‸total(self) -> int: return self.items
          store/cart.py: def ‸total(self, value: int) -> None: ...
        pick
          store/cart.py: def ‸pick(one: int) -> int: ...
          store/cart.py: def ‸pick(one: str) -> str: ...
          store/cart.py: def ‸pick(one): return one
        store.cart
          store/cart.py: ‸import json
        json.loads
          outside: __init__
        text in store/cart.py at json.loads
          store/cart.py: def load(‸text: str):
        parsed in store/cart.py
          store/cart.py: ‸parsed = json.loads(text)
        items in store/cart.py at self.items = items
          several
          store/cart.py: def __init__(self, ‸items: int):
          store/cart.py: self.‸items = items
        self.items in store/cart.py at self.items = items
          store/cart.py: self.‸items = items
        store/cart.py at # ‸load
          none, nearest: @route("load")  # load
        Cart.save
          none, nearest: method Base.save
        store/cart.py at ‸def load
          store/cart.py: def ‸load(text: str):
        "#,
    );
}

on_servers!(typescript: typescript_language_server, tsc);
fn typescript(server: Server) {
    let project = project!(
        server,
        r#"
        //- src/index.ts
        export { Cart, load as read } from "./cart";
        export * as all from "./cart";
        //- src/cart.ts
        function tag(name: string) { return (..._: any[]) => {}; }
        export class Cart {
          #secret = 1;
          constructor(public items: number) {}
          @tag("save") /* save */ save() { return this.#secret; }
          get total() { return this.items; }
          set total(value: number) {}
        }
        export const load = (text: string) => {
          const parsed = JSON.parse(text);
          return parsed;
        };
        export function pick(one: number): number;
        export function pick(one: string): string;
        export function pick(one: any) { return one; }
        export namespace Units { export enum Size { Small } }
        export type Id = string;
        export default function start() {}
        //- src/main.ts
        import { Cart, read } from "./index";
        import begin, { Id, pick } from "./cart";
        export function total(id: Id) { begin(); return new Cart(pick(read(id))).total; }
        export const order = { pick, Cart };
        //- src/Till.ts
        export class Till {}
        //- src/open.ts
        import { Till } from "./Till";
        "#
    );
    check_targets(
        &project,
        r#"
        cart.Cart
          src/cart.ts: export class ‸Cart {
        Cart
          src/cart.ts: export class ‸Cart {
        Cart.save
          src/cart.ts: @tag("save") /* save */ ‸save() { return this.#secret; }
        Cart#save
          src/cart.ts: @tag("save") /* save */ ‸save() { return this.#secret; }
        Cart.#secret
          src/cart.ts: ‸#secret = 1;
        Cart.items
          src/cart.ts: constructor(public ‸items: number) {}
        Cart.total
          src/cart.ts: get ‸total() { return this.items; }
          src/cart.ts: set ‸total(value: number) {}
        load
          src/cart.ts: export const ‸load = (text: string) => {
        read
          src/cart.ts: export const ‸load = (text: string) => {
        begin
          src/cart.ts: export default function ‸start() {}
        pick
          src/cart.ts: export function ‸pick(one: number): number;
          src/cart.ts: export function ‸pick(one: string): string;
          src/cart.ts: export function ‸pick(one: any) { return one; }
        Units.Size.Small
          src/cart.ts: export namespace Units { export enum Size { ‸Small } }
        Id in src/main.ts
          src/cart.ts: export type ‸Id = string;
        Till in src/open.ts
          src/Till.ts: export class ‸Till {}
        JSON.parse
          outside: lib.es5.d
        text in src/cart.ts at JSON.parse
          src/cart.ts: export const load = (‸text: string) => {
        parsed in src/cart.ts at return parsed
          src/cart.ts: const ‸parsed = JSON.parse(text);
        src/cart.ts at /* ‸save */
          none, nearest: @tag("save") /* save */ save() { return this.#secret; }
        cart.save
          none, nearest: method Cart.save
        src/main.ts at ‸export function total
          src/main.ts: export function ‸total(id: Id) { begin(); return new Cart(pick(read(id))).total; }
        "#,
    );
}

on_servers!(c: clangd);
fn c(server: Server) {
    let project = project!(
        server,
        r#"
        //- cart.h
        #define LIMIT 3
        typedef struct cart { int items; } cart;
        extern int opened;
        int total(const cart *of);
        //- cart.c
        #include "cart.h"
        int opened = 0;
        static int helper(void) { return LIMIT; }
        /* total */ int total(const cart *of) { return of->items + helper(); }
        //- widget.cpp
        static int helper() { return 2; }
        namespace ui { namespace {
        struct Widget {
          Widget() {}
          ~Widget() {}
          int draw(int size) { return size + helper(); }
          int draw(char) { return 0; }
          bool operator<(const Widget &) const { return true; }
        };
        } }
        "#
    );
    check_targets(
        &project,
        r#"
        total
          cart.c: /* total */ int ‸total(const cart *of) { return of->items + helper(); }
        total in cart.h
          cart.c: /* total */ int ‸total(const cart *of) { return of->items + helper(); }
        opened
          cart.c: int ‸opened = 0;
        cart->items
          cart.h: typedef struct cart { int ‸items; } cart;
        LIMIT
          cart.h: #define ‸LIMIT 3
        helper
          several
          cart.c: static int ‸helper(void) { return LIMIT; }
          widget.cpp: static int ‸helper() { return 2; }
        helper in cart.c
          cart.c: static int ‸helper(void) { return LIMIT; }
        ui::Widget
          widget.cpp: struct ‸Widget {
        Widget
          widget.cpp: struct ‸Widget {
        Widget::Widget
          widget.cpp: ‸Widget() {}
        Widget::operator<
          widget.cpp: bool ‸operator<(const Widget &) const { return true; }
        Widget::draw
          several
          widget.cpp: int ‸draw(int size) { return size + helper(); }
          widget.cpp: int ‸draw(char) { return 0; }
        size in widget.cpp at int draw(int
          widget.cpp: int draw(int ‸size) { return size + helper(); }
        cart.c at ‸static int helper
          cart.c: static int ‸helper(void) { return LIMIT; }
        "#,
    );
}
