mod cart;

use cart::Cart;

fn main() {
    let mut cart = Cart::default();
    cart.add(250);
    let first = cart.first();
    cart.add(120);
    println!("{first:?}");
}
