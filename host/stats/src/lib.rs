//! Pure functions over numbers.
//!
//! Results depend neither on the order of the data nor on the machine: sums are exact or taken in
//! sorted order, and only operations that IEEE 754 defines exactly are used.

mod agreement;
mod clusters;
mod mean;

pub use agreement::Confusion;
pub use clusters::{Cluster, Clusters};
pub use mean::Mean;
