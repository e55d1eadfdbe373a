//! Makes sums of two numbers.

use gradebox_sdk::{Case, Draw, NoConfig, Result};

fn generate(_: &NoConfig, draw: &Draw) -> Result<Case> {
    let (a, b) = (draw.seed % 100, draw.seed / 100 % 100);
    Ok(Case::new(format!("What is {a} + {b}?")).with("expected", a + b))
}

gradebox_sdk::generator!(generate);
