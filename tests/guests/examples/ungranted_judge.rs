//! Asks a judge without having said that it needs one.

gradebox_test_guests::on_cue!(|sample| gradebox_sdk::Verdict::pass(sample.judge("Well?").text));
