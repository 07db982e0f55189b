/// Prices, in cents.
#[derive(Default)]
pub struct Cart {
    prices: Vec<u32>,
}

impl Cart {
    pub fn add(&mut self, price: u32) {
        self.prices.push(price);
    }

    pub fn first(&self) -> Option<&u32> {
        self.prices.first()
    }
}
