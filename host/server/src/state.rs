//! What all requests share, and the one way by which a sample becomes a reward.

use std::sync::{Arc, Mutex, PoisonError};

use axum::http::StatusCode;
use gradebox::record::Run;
use gradebox::reward::{ProgramRunner, RewardRecording, RewardSample, Rewarded, Rewarder};
use gradebox::{Error, Status};

use crate::access::Token;
use crate::body::BodyReader;
use crate::failure::Failure;
use crate::metrics::Metrics;
use crate::queues::Queue;
use crate::settings::{ServerLimits, ServerSettings};
use crate::turns::ProgramTurns;
use crate::warnings::Warnings;

pub(crate) struct ServerState {
    pub(crate) rewarder: Option<Arc<Rewarder>>,
    /// `Some` if rewards are recorded. The recording is taken out when it is finished.
    recording: Option<Arc<Mutex<Option<RewardRecording>>>>,
    pub(crate) programs: Option<Arc<ProgramRunner>>,
    pub(crate) turns: ProgramTurns,
    pub(crate) label_key: Option<String>,
    pub(crate) token: Option<Token>,
    pub(crate) limits: ServerLimits,
    pub(crate) bodies: BodyReader,
    pub(crate) queue: Queue,
    pub(crate) metrics: Metrics,
    pub(crate) warnings: Warnings,
}

impl ServerState {
    pub(crate) fn new(settings: ServerSettings) -> gradebox::Result<Self> {
        let ServerSettings { rewarder, recording, programs, label_key, token, jobs, limits, warn } =
            settings;
        let threads = rewarder.as_ref().map_or(Ok(jobs), |rewarder| rewarder.threads(jobs))?;
        Ok(Self {
            rewarder: rewarder.map(Arc::new),
            recording: recording.map(|recording| Arc::new(Mutex::new(Some(recording)))),
            programs: programs.map(Arc::new),
            turns: ProgramTurns::new(jobs),
            label_key,
            token,
            limits,
            bodies: BodyReader::new(limits.body),
            queue: Queue::start(threads, jobs, limits.queue)?,
            metrics: Metrics::new(),
            warnings: Warnings::new(warn),
        })
    }

    pub(crate) fn rewarder(&self) -> Result<&Arc<Rewarder>, Failure> {
        self.rewarder.as_ref().ok_or_else(|| {
            let error =
                Error::new("this server only runs code").help("start it with a suite or a grader");
            Failure::Refused(StatusCode::NOT_FOUND, error)
        })
    }

    /// Grades and records `samples`, in order. If one of them gets no reward, none does.
    pub(crate) async fn rewards(
        &self,
        samples: Vec<RewardSample>,
    ) -> Result<Vec<Rewarded>, Failure> {
        let (rewarder, count) = (self.rewarder()?, samples.len());
        if count > self.limits.queue.get() {
            let error =
                Error::new(format!("a request may have at most {} samples", self.limits.queue));
            return Err(Failure::Refused(StatusCode::PAYLOAD_TOO_LARGE, error));
        }
        let prepare = |(index, sample)| {
            let within = |error: Error| {
                if count > 1 { error.within(format_args!("sample {index}")) } else { error }
            };
            rewarder.prepare(sample).map_err(|error| Failure::bad_request(within(error)))
        };
        let pending =
            samples.into_iter().enumerate().map(prepare).collect::<Result<Vec<_>, _>>()?;
        let start = |mut pending| {
            let rewarder = Arc::clone(rewarder);
            self.queue.run(move || rewarder.reward(&mut pending))
        };
        let mut rewards = Vec::with_capacity(count);
        for started in pending.into_iter().map(start).collect::<Vec<_>>() {
            rewards.push(started.await?);
        }
        let checked = rewards.iter().try_for_each(|rewarded| rewarder.check_key(rewarded));
        checked.map_err(Failure::bad_request)?;
        let rewards = self.record(rewards).await?;
        rewards.iter().for_each(|rewarded| self.count(rewarded, rewarder.on_error()));
        Ok(rewards)
    }

    /// Grades and records one sample.
    pub(crate) async fn reward(&self, sample: RewardSample) -> Result<Rewarded, Failure> {
        Ok(self.rewards(vec![sample]).await?.remove(0))
    }

    async fn record(&self, rewards: Vec<Rewarded>) -> Result<Vec<Rewarded>, Failure> {
        let Some(recording) = self.recording.clone() else { return Ok(rewards) };
        let add = move || {
            let added = recording.lock().ok()?.as_mut()?.add(&rewards);
            Some(added.map(|()| rewards))
        };
        let added = tokio::task::spawn_blocking(add).await.ok().flatten();
        added
            .unwrap_or_else(|| Err(Error::new("the recording has ended")))
            .map_err(Failure::Internal)
    }

    fn count(&self, rewarded: &Rewarded, on_error: f64) {
        self.metrics.count_reward(rewarded.outcome.as_str());
        if rewarded.reward < on_error {
            self.warnings.warn("on_error", || {
                let reward = rewarded.reward;
                Error::new(format!(
                    "an output got {reward}, and one that breaks a grader gets {on_error}"
                ))
                .help("set `--on-error` to the lowest reward that an output can get")
            });
        }
        if rewarded.outcome != Status::Error {
            return;
        }
        let attempt = &rewarded.scored.attempt;
        for (name, grade) in &attempt.grades {
            let Some(error) = &grade.error else { continue };
            self.warnings.warn(&format!("grader {name}"), || {
                let first_line = error.message.lines().next().unwrap_or_default();
                let (case, kind) = (&attempt.case, error.kind);
                Error::new(format!(
                    "grader `{name}` failed on case `{case}` ({kind}): {first_line:.500}"
                ))
                .note(format!("such outputs get the reward {}", rewarded.reward))
            });
        }
    }

    pub(crate) fn finish_recording(&self) -> gradebox::Result<Option<Run>> {
        let Some(recording) = &self.recording else { return Ok(None) };
        let recording = recording.lock().unwrap_or_else(PoisonError::into_inner).take();
        recording.map_or(Ok(None), RewardRecording::finish)
    }
}
