//! End-to-end tests: the real binary, on real components, in folders of their own.

mod agreement;
mod authoring;
mod bad_input;
mod check;
mod docs;
mod exec;
mod files;
mod formats;
mod frozen;
mod grading;
mod harness;
mod hostile;
mod languages;
mod pitfalls;
mod plugins;
mod programs;
mod released;
mod reproducible;
mod scale;
mod scripts;
mod show;
mod sql;
mod verify;
