//! Never returns.

gradebox_test_guests::on_cue!(|_| loop {
    std::hint::black_box(());
});
