//! End-to-end tests: the real binary, on real components, in folders of their own.

mod agreement;
mod bad_input;
mod docs;
mod files;
mod formats;
mod frozen;
mod grading;
mod harness;
mod hostile;
mod pitfalls;
mod plugins;
mod released;
mod reproducible;
mod scale;
mod show;
mod verify;
