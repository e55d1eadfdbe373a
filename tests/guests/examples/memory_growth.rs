//! Asks for ever more memory, and would carry on to a pass if it were only refused.

gradebox_test_guests::on_cue!(|_| {
    let mut hoard = Vec::<u8>::new();
    while hoard.try_reserve_exact(hoard.capacity() * 2 + 1).is_ok() {
        std::hint::black_box(&mut hoard);
    }
    gradebox_sdk::Verdict::pass("refused")
});
