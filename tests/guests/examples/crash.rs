//! Panics.

gradebox_test_guests::on_cue!(|_| panic!("a bug in the grader"));
