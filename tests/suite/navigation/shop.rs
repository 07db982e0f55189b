//! One small program in each language, and what every tool should say of it.
//!
//! A cart implements an interface with the method `total`. `checkout` calls that, and `report`, which is recursive,
//! calls `checkout`.

use crate::support::{Language, Server};

pub(super) struct Shop {
    pub(super) fixture: &'static str,
    /// The file that declares the cart, and the one that uses it.
    pub(super) cart: &'static str,
    pub(super) till: &'static str,
    /// Qualified names.
    pub(super) method: &'static str,
    pub(super) function: &'static str,
    pub(super) interface: &'static str,
    pub(super) outline: &'static str,
    /// The marked lines that declare the method, and that call it.
    pub(super) definition: &'static str,
    pub(super) call: &'static str,
    /// The marked lines that spell the function.
    pub(super) references: &'static str,
    pub(super) implementation: &'static str,
    /// For the end of the till's file: a function `audit` that calls the function, and a second implementation.
    pub(super) addition: &'static str,
    pub(super) added_call: &'static str,
    pub(super) added_implementation: &'static str,
    /// For the end of the till's file: one line with an error that has a quick fix.
    pub(super) fault: &'static str,
}

pub(super) fn shop(server: Server) -> &'static Shop {
    match server.language() {
        Language::Rust => &RUST,
        Language::Go => &GO,
        Language::Python => &PYTHON,
        Language::TypeScript => &TYPESCRIPT,
        _ => &CPP,
    }
}

const RUST: Shop = Shop {
    fixture: r#"
        //- src/lib.rs
        pub mod cart;
        pub mod till;
        pub use cart::Cart;
        //- src/cart.rs
        pub trait Priced {
            fn price(&self) -> u32;
        }
        pub struct Cart {
            pub items: u32,
        }
        impl Cart {
            /// The total of all items.
            #[doc(alias = "the total")]
            pub fn total(&self) -> u32 {
                self.items
            }
        }
        impl Priced for Cart {
            fn price(&self) -> u32 { 1 }
        }
        pub struct Coupon;
        //- src/till.rs
        use crate::cart::{Cart, Priced};
        pub fn checkout(cart: &Cart) -> u32 {
            let sum = cart.total();
            sum + cart.price()
        }
        pub fn report(cart: &Cart, again: bool) -> u32 {
            if again { report(cart, false) } else { checkout(cart) }
        }
    "#,
    cart: "src/cart.rs",
    till: "src/till.rs",
    method: "Cart::total",
    function: "till::checkout",
    interface: "Priced",
    outline: "Priced, Priced price, Cart, Cart items, Cart total, Cart price, Coupon",
    definition: "src/cart.rs: pub fn ‸total(&self) -> u32 {",
    call: "src/till.rs: let sum = cart.‸total();",
    references: "
        src/till.rs: pub fn ‸checkout(cart: &Cart) -> u32 {
        src/till.rs: if again { report(cart, false) } else { ‸checkout(cart) }",
    implementation: "src/cart.rs: impl Priced for ‸Cart {",
    addition: "pub fn audit(cart: &Cart) -> u32 { checkout(cart) }\n\
               pub struct Gift;\nimpl Priced for Gift { fn price(&self) -> u32 { 0 } }\n",
    added_call: "src/till.rs: pub fn audit(cart: &Cart) -> u32 { ‸checkout(cart) }",
    added_implementation: "src/till.rs: impl Priced for ‸Gift { fn price(&self) -> u32 { 0 } }",
    fault: "pub fn redeem(_: Coupon) {}\n",
};

const GO: Shop = Shop {
    fixture: r#"
        //- cart/cart.go
        package cart

        type Priced interface {
        	Price() int
        }
        type Cart struct {
        	Items int
        }

        // Total is the total of all items.
        func (c *Cart) Total() int {
        	return c.Items
        }
        func (c *Cart) Price() int { return 1 }
        //- till/till.go
        package till

        import "example.com/shop/cart"

        func Checkout(c *cart.Cart) int {
        	sum := c.Total()
        	return sum + c.Price()
        }
        func report(c *cart.Cart, again bool) int {
        	if again {
        		return report(c, false)
        	}
        	return Checkout(c)
        }
    "#,
    cart: "cart/cart.go",
    till: "till/till.go",
    method: "Cart.Total",
    function: "till.Checkout",
    interface: "cart.Priced",
    outline: "Priced, Priced Price, Cart, Cart Items, Cart Total, Cart Price",
    definition: "cart/cart.go: func (c *Cart) ‸Total() int {",
    call: "till/till.go: sum := c.‸Total()",
    references: "
        till/till.go: func ‸Checkout(c *cart.Cart) int {
        till/till.go: return ‸Checkout(c)",
    implementation: "cart/cart.go: type ‸Cart struct {",
    addition: "func audit(c *cart.Cart) int { return Checkout(c) }\n\
               type Gift struct{}\nfunc (Gift) Price() int { return 0 }\n",
    added_call: "till/till.go: func audit(c *cart.Cart) int { return ‸Checkout(c) }",
    added_implementation: "till/till.go: type ‸Gift struct{}",
    fault: "func redeem(c *cart.Cart) int { return discount(c) }\n",
};

const PYTHON: Shop = Shop {
    fixture: r#"
        //- store/__init__.py
        from .cart import Cart as Cart
        //- store/cart.py
        import warnings
        from typing import final

        class Priced:
            def price(self) -> int: return 0

        class Cart(Priced):
            items: int = 0

            @final  # the total
            def total(self) -> int:
                """The total of all items."""
                return self.items

            def price(self) -> int: return 1

        class Coupon: ...
        //- store/till.py
        from store.cart import Cart, Priced

        def checkout(cart: Cart) -> int:
            amount = cart.total()
            return amount + cart.price()

        def report(cart: Cart, again: bool) -> int:
            return report(cart, False) if again else checkout(cart)
    "#,
    cart: "store/cart.py",
    till: "store/till.py",
    method: "Cart.total",
    function: "store.till.checkout",
    interface: "Priced",
    outline: "Priced, Priced price, Cart, Cart items, Cart total, Cart price, Coupon",
    definition: "store/cart.py: def ‸total(self) -> int:",
    call: "store/till.py: amount = cart.‸total()",
    references: "
        store/till.py: def ‸checkout(cart: Cart) -> int:
        store/till.py: return report(cart, False) if again else ‸checkout(cart)",
    implementation: "store/cart.py: class ‸Cart(Priced):",
    addition: "def audit(cart: Cart) -> int: return checkout(cart)\nclass Gift(Priced): ...\n",
    added_call: "store/till.py: def audit(cart: Cart) -> int: return ‸checkout(cart)",
    added_implementation: "store/till.py: class ‸Gift(Priced): ...",
    fault: "def redeem(coupon: Coupon) -> None: ...\n",
};

const TYPESCRIPT: Shop = Shop {
    fixture: r#"
        //- src/index.ts
        export { Cart } from "./cart";
        //- src/cart.ts
        export interface Priced {
          price(): number;
        }
        export class Cart implements Priced {
          items = 0;
          /** The total of all items. */
          /* total */ total(): number {
            return this.items;
          }
          price(): number { return 1; }
        }
        export class Coupon {}
        //- src/till.ts
        import { Cart, Priced } from "./cart";
        export function checkout(cart: Cart): number {
          const sum = cart.total();
          return sum + cart.price();
        }
        export function report(cart: Cart, again: boolean): number {
          return again ? report(cart, false) : checkout(cart);
        }
    "#,
    cart: "src/cart.ts",
    till: "src/till.ts",
    method: "Cart.total",
    function: "till.checkout",
    interface: "Priced",
    outline: "Priced, Priced price, Cart, Cart items, Cart total, Cart price, Coupon",
    definition: "src/cart.ts: /* total */ ‸total(): number {",
    call: "src/till.ts: const sum = cart.‸total();",
    references: "
        src/till.ts: export function ‸checkout(cart: Cart): number {
        src/till.ts: return again ? report(cart, false) : ‸checkout(cart);",
    implementation: "src/cart.ts: export class ‸Cart implements Priced {",
    addition: "export function audit(cart: Cart): number { return checkout(cart); }\n\
               export class Gift implements Priced { price(): number { return 0; } }\n",
    added_call: "src/till.ts: export function audit(cart: Cart): number { return ‸checkout(cart); }",
    added_implementation: "src/till.ts: export class ‸Gift implements Priced { price(): number { return 0; } }",
    fault: "export function redeem(coupon: Coupon): void {}\n",
};

const CPP: Shop = Shop {
    fixture: r#"
        //- cart.hpp
        #pragma once
        namespace store {
        struct Priced {
          virtual int price() const = 0;
        };
        struct Cart : Priced {
          int items;
          /// The total of all items.
          int total() const;
          int price() const override { return 1; }
        };
        }
        //- cart.cpp
        #include "cart.hpp"
        int store::Cart::total() const { return items; }
        //- till.cpp
        #include "cart.hpp"
        namespace till {
        int checkout(const store::Cart &cart) {
          int sum = cart.total();
          return sum + cart.price();
        }
        }
        int report(const store::Cart &cart, bool again) {
          return again ? report(cart, false) : till::checkout(cart);
        }
    "#,
    cart: "cart.hpp",
    till: "till.cpp",
    method: "Cart::total",
    function: "till::checkout",
    interface: "store::Priced",
    outline: "store, store Priced, store::Priced price, store Cart, store::Cart items, store::Cart total, \
              store::Cart price",
    definition: "cart.cpp: int store::Cart::‸total() const { return items; }",
    call: "till.cpp: int sum = cart.‸total();",
    references: "
        till.cpp: int ‸checkout(const store::Cart &cart) {
        till.cpp: return again ? report(cart, false) : till::‸checkout(cart);",
    implementation: "cart.hpp: struct ‸Cart : Priced {",
    addition: "int audit(const store::Cart &cart) { return till::checkout(cart); }\n\
               struct Gift : store::Priced { int price() const override { return 0; } };\n",
    added_call: "till.cpp: int audit(const store::Cart &cart) { return till::‸checkout(cart); }",
    added_implementation: "till.cpp: struct ‸Gift : store::Priced { int price() const override { return 0; } };",
    fault: "int redeem(const store::Cart *cart) { return cart.items; }\n",
};
