//! What servers send: a model's reply, and a registry's link to its next page.
#![no_main]

use gradebox_net::chat::Api;
use gradebox_net::chat::fuzzing::read_reply;
use gradebox_net::registry::next_page;

const KEY: &str = "sk-12345678";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (api, status) in [(Api::OpenAi, 200), (Api::Anthropic, 200), (Api::OpenAi, 400)] {
        let kept = read_reply(api, status, bytes, KEY).map_or_else(|why| why, |reply| reply.text);
        assert!(!kept.contains(KEY), "{kept}");
    }
    next_page(
        &String::from_utf8_lossy(bytes),
        &"https://example.com/v2/".parse().expect("it is an address"),
    );
});
