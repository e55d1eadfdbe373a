//! The `[graders.*]` tables.

use std::collections::BTreeMap;

use super::{Table, format, values};
use crate::{Error, Exec, Grant, Limits, Model, Result, Rules, Source};

impl Table<'_> {
    pub(super) fn grader(
        &self,
        grader: format::Grader,
        models: &BTreeMap<String, Model>,
    ) -> Result<(Source, Rules)> {
        let format::Grant { files, workspace, judge, exec } = grader.grant;
        let exec = exec.as_deref().map(Exec::new).transpose();
        let exec = exec.map_err(|error| error.at(self.place("grant.exec")))?;
        let judge = judge.map(|name| self.named_model("grant.judge", &name, models)).transpose()?;
        let weight = grader.weight.unwrap_or(1.0);
        if !(0.0..=1e9).contains(&weight) {
            return Err(self.must_be("weight", "a number from 0 to 1e9"));
        }
        if grader.when.as_ref().is_some_and(|when| when.tags.is_empty()) {
            return Err(self.must_be("when.tags", "a list of at least one tag"));
        }
        let source: Source =
            grader.source.parse().map_err(|error: Error| error.at(self.place("use")))?;
        let (limits, default) = (&grader.limits, Limits::default_for(source.language().is_some()));
        let bad_limit = |complaint| self.bad_limit(complaint);
        let rules = Rules {
            config: self.json("config", &grader.config)?,
            weight: weight.abs(),
            required: grader.required.unwrap_or(true),
            hide: grader.hide,
            when: grader.when,
            grant: Grant {
                files,
                workspace,
                exec: values::exec(limits, exec).map_err(bad_limit)?,
                judge: values::judge(limits, judge).map_err(bad_limit)?,
            },
            limits: values::limits(limits, default).map_err(bad_limit)?,
        };
        Ok((source, rules))
    }
}
