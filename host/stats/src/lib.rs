//! Pure functions over numbers.
//!
//! Results depend neither on the order of the data nor on the machine: sums are exact or taken in
//! sorted order, random draws have a fixed seed, and what IEEE 754 does not define exactly comes
//! from `libm`, not from the platform.

mod agreement;
mod clusters;
mod mean;
mod paired;
mod power;
mod search;
mod sign_flip;
mod spread;

pub use agreement::Confusion;
pub use clusters::{Cluster, Clusters};
pub use mean::Mean;
pub use paired::{Difference, Pair, Paired, Test};
