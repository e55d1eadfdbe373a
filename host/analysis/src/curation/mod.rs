//! Keeps a suite current: proposes cases from failures, and lists and compares its revisions.

mod grouping;
mod propose;
mod revisions;

pub use self::propose::{ProposalReport, ProposeOptions, propose_from_run, propose_from_traces};
pub use self::revisions::{
    EvidenceKind, InvalidatedEvidence, RevisionDiff, RevisionEntry, diff, history,
};
