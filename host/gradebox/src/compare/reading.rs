use gradebox_stats::Pair;
use serde::Serialize;

use super::{Effect, Line, Pairs};

/// What paired cases show of the second of two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    /// It passes more often.
    Better,
    /// It passes less often.
    Worse,
    /// These cases cannot tell.
    Unclear,
    /// The difference would not stand had the errors of the side that is behind passed.
    Errors,
}

impl Reading {
    /// `lines` gives both sides of the case at a position, if it is paired.
    pub(super) fn of(
        families: &[Vec<usize>],
        lines: impl Fn(usize) -> Option<(Line, Line)>,
    ) -> Self {
        let read = |pair: fn(Line, Line) -> Pair| {
            let pairs = Pairs::of(families, |position| lines(position).map(|(a, b)| pair(a, b)));
            pairs.effect().map_or(Self::Unclear, |effect| Self::read(&effect))
        };
        let found = read(|a, b| Pair { before: a.rate(), after: b.rate() });
        let at_worst = match found {
            Self::Better => read(|a, b| Pair { before: a.had_errors_passed(b), after: b.rate() }),
            Self::Worse => read(|a, b| Pair { before: a.rate(), after: b.had_errors_passed(a) }),
            _ => found,
        };
        if at_worst == found { found } else { Self::Errors }
    }

    /// Near the edge the test and the interval can disagree, so a claim needs both.
    fn read(effect: &Effect) -> Self {
        match effect.interval {
            [low, _] if low > 0.0 && effect.p_value < 0.05 => Self::Better,
            [_, high] if high < 0.0 && effect.p_value < 0.05 => Self::Worse,
            _ => Self::Unclear,
        }
    }
}
