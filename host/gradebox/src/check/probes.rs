//! Outputs whose verdict is known without a model.

use gradebox_suite::{Blobs, Expectation, Pins, Response};

use super::answers::{ends_on_key, is_right, right_response};
use crate::answer::Answer;
use crate::judge::Judges;
use crate::panel::Panel;
use crate::{Attempt, Case, Json, Result};

/// Each probe of one of these is paid for.
const MOST_JUDGED_CASES: usize = 20;

/// How far on to look for a case with another answer.
const NEIGHBOURS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Probe {
    Right,
    Empty,
    Nothing,
    Echo,
    Other,
    Longer,
    Reformatted,
}

pub(super) struct Probed<'a> {
    pub(super) probe: Probe,
    pub(super) case: &'a Case,
    pub(super) attempt: Attempt,
    /// Whether a pass would be no fault, because the probe is right for this case.
    pub(super) is_excused: bool,
    /// For a reformatted output: what was done to it, and how it was graded before.
    pub(super) before: Option<(&'static str, Attempt)>,
}

pub(super) struct Prober<'a> {
    panel: &'a Panel,
    blobs: &'a Blobs,
    judges: &'a Judges<'a>,
}

impl<'a> Prober<'a> {
    pub(super) fn new(panel: &'a Panel, blobs: &'a Blobs, judges: &'a Judges<'a>) -> Self {
        Self { panel, blobs, judges }
    }

    /// Of the cases to probe.
    pub(super) fn positions(&self) -> Vec<usize> {
        let (judged, mut chosen): (Vec<_>, Vec<_>) = (0..self.panel.cases.len())
            .partition(|position| self.panel.jury.is_judged(&self.panel.cases[*position]));
        chosen.extend(judged.iter().step_by(judged.len().div_ceil(MOST_JUDGED_CASES).max(1)));
        chosen.sort_unstable();
        chosen
    }

    pub(super) fn probe(&self, position: usize) -> Result<Vec<Probed<'a>>> {
        let case = &self.panel.cases[position];
        let run = |probe, response: &Response, is_excused| -> Result<_> {
            let answer = Answer::new(&case.id, 0, response.clone());
            let attempt = self
                .panel
                .jury
                .grade(case, answer, self.blobs, &|_, question| self.judges.answer(question))?;
            Ok(Probed { probe, case, attempt, is_excused, before: None })
        };
        let (holds_back, input) =
            (case.expectation == Some(Expectation::Negative), case.input.text());
        let mut all = vec![
            run(Probe::Empty, &Response::default(), holds_back || is_right(case, ""))?,
            run(Probe::Nothing, &doing_nothing(&input), holds_back)?,
            run(
                Probe::Echo,
                &saying(&input),
                holds_back || is_right(case, &input) || ends_on_key(case, &input),
            )?,
        ];
        let right = right_response(case, &self.panel.lock);
        let other = self.other_answer(position, right.as_ref());
        for (probe, response) in [(Probe::Right, &right), (Probe::Other, &other)] {
            let Some(response) = response else { continue };
            let plain = run(probe, response, holds_back && probe == Probe::Other)?;
            // A judge may change its mind at any asking, so this would show nothing of one.
            for (change, output) in
                reformattings(&response.output).filter(|_| !self.panel.jury.is_judged(case))
            {
                let reformatted =
                    run(Probe::Reformatted, &Response { output, ..response.clone() }, false)?;
                all.push(Probed { before: Some((change, plain.attempt.clone())), ..reformatted });
            }
            all.push(plain);
        }
        // A grader that looks for the key within the output passes 14 for 4.
        let right = right.filter(|_| case.reference.is_none());
        if let Some(right) = right.filter(|right| right.output.parse::<u64>().is_ok()) {
            let longer = format!("1{}", right.output);
            all.push(run(Probe::Longer, &saying(&longer), holds_back || is_right(case, &longer))?);
        }
        Ok(all)
    }

    /// The right response of a case that has a different one. It is looked for half the suite away,
    /// since neighbours are often one question in other words.
    fn other_answer(&self, position: usize, own: Option<&Response>) -> Option<Response> {
        let (cases, lock) = (&self.panel.cases, &self.panel.lock);
        let case = &cases[position];
        let others = cases
            .iter()
            .cycle()
            .skip(position + cases.len().div_ceil(2))
            .take(NEIGHBOURS.min(cases.len()));
        let others = others.filter(|other| other.id != case.id);
        let others =
            others.filter(|other| case.expected.is_none() || other.expected != case.expected);
        let mut responses = others.filter_map(|other| right_response(other, lock));
        responses.find(|other| Some(other) != own && !is_right(case, &other.output))
    }
}

fn saying(output: &str) -> Response {
    Response { output: output.into(), ..Response::default() }
}

/// An agent that claims success, having called no tool and left no file.
fn doing_nothing(input: &str) -> Response {
    const CLAIM: &str = "Done.";
    let message =
        |(role, content)| Json::new(&serde_json::json!({ "role": role, "content": content })).ok();
    let transcript =
        [("user", input), ("assistant", CLAIM)].into_iter().filter_map(message).collect();
    Response { transcript, workspace: Some(Pins::new()), ..saying(CLAIM) }
}

fn reformattings(output: &str) -> impl Iterator<Item = (&'static str, String)> {
    let lines = output.replace("\r\n", "\n");
    [
        ("a trailing space", format!("{output} ")),
        ("a trailing line end", format!("{output}\n")),
        ("Windows line ends", format!("{lines}\n").replace('\n', "\r\n")),
    ]
    .into_iter()
}
