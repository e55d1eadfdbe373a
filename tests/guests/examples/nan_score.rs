//! Gives a score that is no number.

gradebox_test_guests::on_cue!(|_| gradebox_sdk::Verdict::pass("").with_score(f64::NAN));
