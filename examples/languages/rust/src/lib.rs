//! Passes an output whose last number is the expected one.

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};

fn grade(_: &NoConfig, sample: &Sample) -> Result<Verdict> {
    let expected = sample.answer_key()?.text().replace(',', "");
    Ok(match last_number(&sample.output).map(|number| number.replace(',', "")) {
        Some(answer) => Verdict::pass_if(answer == expected, "").with_answer(answer),
        None => Verdict::fail("there is no number"),
    })
}

fn last_number(mut text: &str) -> Option<&str> {
    let (is_digit, mut last) = (|c: char| c.is_ascii_digit(), None);
    while let Some(start) = text.find(is_digit) {
        let mut rest = text[start..].trim_start_matches(|c| is_digit(c) || c == ',');
        if let Some(fraction) = rest.strip_prefix('.').filter(|after| after.starts_with(is_digit)) {
            rest = fraction.trim_start_matches(is_digit);
        }
        let sign = usize::from(text[..start].ends_with('-'));
        (last, text) = (Some(&text[start - sign..text.len() - rest.len()]), rest);
    }
    last
}

gradebox_sdk::grader!(grade);
