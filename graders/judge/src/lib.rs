//! `std/judge`: asks a model to grade an output on one dimension of a rubric.

mod config;
mod material;
mod menu;
mod object;
mod prompt;
mod reply;
mod transcript;
mod workspace;

#[cfg(test)]
mod tests;

use gradebox_sdk::{Result, Sample, Verdict};

use crate::config::{Rubric, Sight};
use crate::material::{Material, TooLong};

gradebox_sdk::grader!(grade, name = "std/judge", setup = Rubric::new, needs = [Judge]);

fn grade(rubric: &Rubric, sample: &Sample) -> Result<Verdict> {
    // A missing answer key is an error whatever the output, so it is looked for first.
    let reference = rubric.sees(Sight::Expected).then(|| sample.answer_key()).transpose()?;
    let Ok(material) = gather(rubric, sample, reference.map(|key| key.text()).as_deref()) else {
        return Ok(Verdict::fail(format!(
            "the judge was not asked: the material is longer than `max_chars` ({} characters)",
            rubric.max_chars
        )));
    };
    let reply = sample.judge(prompt::question(rubric, &material)?);
    reply::read(&reply, &rubric.menu, &material)
}

fn gather(rubric: &Rubric, sample: &Sample, reference: Option<&str>) -> Result<Material, TooLong> {
    let mut material = Material::new(rubric.max_chars);
    if rubric.sees(Sight::Input) {
        material.add("input", &sample.input.text())?;
    }
    if let Some(reference) = reference {
        material.add("reference answer", reference)?;
    }
    if rubric.sees(Sight::Transcript) {
        transcript::show(&sample.transcript(), &mut material)?;
    }
    if rubric.sees(Sight::Workspace) {
        workspace::show(sample.workspace(), &mut material)?;
    }
    material.add("output", &sample.output)?;
    Ok(material)
}
