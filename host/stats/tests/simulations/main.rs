//! Seeded simulations: do the methods keep their promises where the truth is known?

mod coverage;
mod monitors;
mod pass_k;
mod properties;
mod significance;
mod world;
