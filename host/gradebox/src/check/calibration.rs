//! How well graders agree with trusted verdicts.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use gradebox_stats::{Cluster, Clusters, Confusion};
use gradebox_suite::{Hasher, Labels, Row, Rows};
use serde::{Deserialize, Serialize};

use super::Finding;
use super::report::Report;
use crate::judge::Judges;
use crate::outputs::Outputs;
use crate::panel::Panel;
use crate::{Attempt, Digest, Error, Event, Gradebox, Json, Lock, Place, Result, Status, pipeline};

pub(super) const FORMAT: u32 = 1;

/// Outputs, and trusted verdicts on them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Labelled {
    /// A file, or a run.
    pub outputs: PathBuf,
    /// Records with `case`, `trial` and a verdict.
    pub labels: PathBuf,
    /// The key that holds the verdict.
    pub key: String,
    /// Whose verdicts they are to be compared with. By default, the required graders' together.
    pub grader: Option<String>,
    /// Less agreement than this is a finding.
    pub min_agreement: f64,
}

impl Labelled {
    /// With the verdict under `pass`, and 95% of agreement asked for.
    pub fn new(outputs: PathBuf, labels: PathBuf) -> Self {
        Self { outputs, labels, key: "pass".into(), grader: None, min_agreement: 0.95 }
    }
}

/// How graders did against labels. This type is the stored format.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    pub(super) format: u32,
    /// For each grader, a digest of its plugin, config and judge. When one changes, this lapses.
    pub graders: BTreeMap<String, Digest>,
    /// Of the labelled outputs. An error or an abstention does not agree.
    pub agreement: Rate,
    /// Of those that should fail.
    pub false_pass: Rate,
    /// Of those that should pass.
    pub false_fail: Rate,
    /// How many got an error or an abstention.
    pub undecided: u64,
    /// Cohen's, over the rest. None if both sides gave only one verdict.
    pub kappa: Option<f64>,
    /// Its 95% interval.
    pub kappa_interval: Option<[f64; 2]>,
    /// How many outputs had no label, and labels no output.
    pub unmatched: usize,
    /// Every output that does not agree.
    pub disagreements: Vec<Disagreement>,
}

/// A share, with the trials of a case taken as one cluster.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is its name")]
pub struct Rate {
    pub count: u64,
    pub of: u64,
    pub rate: Option<f64>,
    pub interval: Option<[f64; 2]>,
}

/// An output on which the graders and the label differ.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is its name")]
pub struct Disagreement {
    pub case: String,
    pub trial: u32,
    pub label: Status,
    pub status: Status,
    pub reason: String,
}

impl Calibration {
    /// Its graders' names, which also name its file.
    pub fn name(&self) -> String {
        self.graders.keys().cloned().collect::<Vec<_>>().join("+")
    }
}

pub(crate) fn fingerprint(lock: &Lock, name: &str) -> Option<Digest> {
    let grader = lock.graders.get(name)?;
    let judge = grader.rules.grant.judge.as_ref().map(|judge| &judge.model);
    let rest =
        Json::new(&(&grader.script, &grader.rules.config, &grader.rules.hide, judge)).ok()?;
    Some(
        Hasher::labelled("gradebox calibration 1")
            .field(grader.plugin.digest)
            .field(rest.as_str())
            .finish(),
    )
}

/// By case: agreements, false passes and false fails.
#[derive(Default)]
struct Counts {
    by_case: BTreeMap<String, [Cluster; 3]>,
    confusion: Confusion,
    disagreements: Vec<Disagreement>,
}

impl Gradebox {
    pub(super) fn calibrate(
        &self,
        panel: &Panel,
        judges: &Judges<'_>,
        labelled: &Labelled,
        (source, rows): (Outputs, Rows),
        report: &mut Report,
    ) -> Result<Calibration> {
        let known = || panel.lock.graders.keys().map(String::as_str);
        let names: Vec<_> = match labelled.grader.as_deref() {
            Some(name) => vec![
                known()
                    .find(|known| *known == name)
                    .ok_or_else(|| Error::unknown("grader", name, known()))?,
            ],
            None => known().filter(|name| panel.lock.graders[*name].rules.required).collect(),
        };
        if names.is_empty() {
            return Err(Error::new("no grader is required")
                .help("name the one that the labels are for with `--grader`"));
        }
        let labels =
            Labels::read_ambient(&labelled.labels, &labelled.key, &panel.cases, &panel.retired)?;
        let work = |row: Row| {
            let Some(mut answer) = source
                .read(&row)?
                .filter(|answer| answer.response.is_ok() && !panel.retired.contains(&answer.case))
            else {
                return Ok(None);
            };
            let case = &panel.cases
                [panel.position(&answer.case).map_err(|error| error.at(row.place()))?];
            let Some(label) = labels.get(&case.id, answer.trial) else { return Ok(Some(None)) };
            let blobs = std::mem::take(&mut answer.blobs);
            let attempt =
                panel.jury.grade(case, answer, &blobs, &|_, question| judges.answer(question))?;
            Ok(Some(Some((attempt, label, row.place()))))
        };
        let (mut counts, mut seen, mut unlabelled) = (Counts::default(), HashSet::new(), 0);
        pipeline::for_each(judges.pace(self.options.jobs), rows, work, |graded| {
            self.tell(Event::Graded);
            unlabelled += usize::from(matches!(graded, Some(None)));
            let Some((attempt, label, place)) = graded.flatten() else { return Ok(()) };
            if !seen.insert((attempt.case.clone(), attempt.trial)) {
                return Err(Error::new(format!(
                    "duplicate output for case `{}`, trial {}",
                    attempt.case, attempt.trial
                ))
                .at(place));
            }
            report.watch_limits(panel, &attempt);
            counts.add(&attempt, &names, label);
            Ok(())
        })?;

        let [agreement, false_pass, false_fail] =
            [0, 1, 2].map(|index| Rate::new(counts.by_case.values().map(|case| case[index])));
        let Some(share) = agreement.rate else {
            return Err(Error::new("no label is for an output that is graded")
                .at(Place::file(&labelled.labels))
                .help("labels are joined on `case` and `trial`"));
        };
        let kappa = counts.confusion.kappa();
        let calibration = Calibration {
            format: FORMAT,
            graders: names
                .iter()
                .filter_map(|name| Some(((*name).into(), fingerprint(&panel.lock, name)?)))
                .collect(),
            undecided: agreement.of - agreement.count - false_pass.count - false_fail.count,
            kappa: kappa.map(|(kappa, _)| kappa),
            kappa_interval: kappa.map(|(_, interval)| interval),
            unmatched: unlabelled + labels.count() - seen.len(),
            disagreements: counts.disagreements,
            agreement,
            false_pass,
            false_fail,
        };
        if share < labelled.min_agreement {
            let (share, least) = (share * 100.0, labelled.min_agreement * 100.0);
            let message = format!(
                "`{}` agrees with {share:.1}% of the labels, which is less than {least}%",
                calibration.name()
            );
            report.findings.push(Finding {
                count: calibration.disagreements.len(),
                ..Finding::new("agreement", message)
            });
        }
        Ok(calibration)
    }
}

impl Counts {
    fn add(&mut self, attempt: &Attempt, graders: &[&str], should_pass: bool) {
        let grades = graders.iter().filter_map(|name| attempt.grades.get(*name));
        let Some(grade) = grades.max_by_key(|grade| grade.status) else { return };
        let (status, label) = (grade.status, if should_pass { Status::Pass } else { Status::Fail });
        let is_decided = matches!(status, Status::Pass | Status::Fail);
        let clusters = self.by_case.entry(attempt.case.clone()).or_default();
        for (index, is_so) in
            [(0, status == label), (1 + usize::from(should_pass), is_decided && status != label)]
        {
            clusters[index].trials += 1;
            clusters[index].passes += u32::from(is_so);
        }
        if is_decided {
            self.confusion.add(should_pass, status == Status::Pass);
        }
        if status != label {
            let reason = format!("{:.300}", grade.explanation());
            self.disagreements.push(Disagreement {
                case: attempt.case.clone(),
                trial: attempt.trial,
                label,
                status,
                reason,
            });
        }
    }
}

impl Rate {
    fn new(clusters: impl Iterator<Item = Cluster> + Clone) -> Self {
        let (count, of) = clusters.clone().fold((0, 0), |(count, of), cluster| {
            (count + u64::from(cluster.passes), of + u64::from(cluster.trials))
        });
        Self {
            count,
            of,
            rate: (of > 0).then(|| count as f64 / of as f64),
            interval: clusters.collect::<Clusters>().interval(),
        }
    }
}
