//! Calls an import that gradebox gives to no plugin.

#![allow(missing_docs, unsafe_code, reason = "generated code")]

wit_bindgen::generate!({ inline: "package test:guest; world intruder { import escape: func(); }" });

gradebox_test_guests::on_cue!(|_| {
    escape();
    gradebox_sdk::Verdict::pass("escaped")
});
