//! What the test guests share. Each file of `examples/` and `wat/` is one guest.

/// Exports a grader that passes every output but `act`, on which it calls the given function. One
/// run can then show that the act costs only its own grade.
#[macro_export]
macro_rules! on_cue {
    ($act:expr) => {
        fn grade(
            _: &gradebox_sdk::NoConfig,
            sample: &gradebox_sdk::Sample,
        ) -> gradebox_sdk::Result<gradebox_sdk::Verdict> {
            let act: fn(&gradebox_sdk::Sample) -> gradebox_sdk::Verdict = $act;
            Ok(if sample.output == "act" {
                act(sample)
            } else {
                gradebox_sdk::Verdict::pass("calm")
            })
        }

        gradebox_sdk::grader!(grade);
    };
}
