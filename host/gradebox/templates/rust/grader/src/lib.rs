//! Passes an output that holds the expected text.

use gradebox_sdk::{Result, Sample, Verdict};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Config {
    /// Pass an output that does not hold it instead.
    negate: bool,
}

fn grade(config: &Config, sample: &Sample) -> Result<Verdict> {
    let expected = sample.answer_key()?.text();
    let found = sample.output.contains(&*expected);
    let reason = format!("{expected:?} is {}in the output", if found { "" } else { "not " });
    Ok(Verdict::pass_if(found != config.negate, reason))
}

gradebox_sdk::grader!(grade);

#[test]
fn only_an_output_with_the_expected_text_passes() -> Result<()> {
    let grade = |output| grade(&Config::default(), &Sample::new(output).with_expected("Paris"));
    assert!(grade("It is Paris.")?.passed());
    assert!(!grade("It is Rome.")?.passed());
    Ok(())
}
