use gradebox_stats::{Difference, Pair};

use crate::world::{Dice, mean};

/// A kind of suite: its name, and a cluster of it at a given true difference.
type Suite = (&'static str, fn(&mut Dice, f64) -> Vec<Pair>);

const SUITES: [Suite; 5] = [
    ("no noise", |dice, difference| vec![dice.flip(difference, 0.0)]),
    ("1 trial", |dice, difference| vec![dice.flip(0.1 + difference, 0.1)]),
    ("5 trials", |dice, difference| vec![dice.five_trials(2.0 * difference)]),
    ("variants", |dice, difference| dice.family(0.1 + difference / 0.8, 0.1)),
    ("scores", |dice, difference| vec![dice.score(difference)]),
];

fn compare(dice: &mut Dice, (_, draw): Suite, clusters: u32, truth: f64) -> Difference {
    dice.paired(clusters, |dice| draw(dice, truth)).difference().expect("there are cases")
}

#[test]
fn false_positives_stay_within_five_percent() {
    for suite in &SUITES[1..] {
        for clusters in [10, 60] {
            let rate = mean(500, |dice| compare(dice, *suite, clusters, 0.0).p_value <= 0.05);
            println!("false positives, {}, {clusters} clusters: {rate}", suite.0);
            // 5% and two standard errors.
            assert!(rate < 0.07);
        }
    }
}

#[test]
fn the_detectable_difference_is_found_four_times_in_five() {
    for suite in SUITES {
        for clusters in [30, 150] {
            // It rests on the spread seen, which itself moves with the true difference.
            let detectable = (0..3).fold(0.0, |truth, _| {
                mean(30, |dice| compare(dice, suite, clusters, truth).detectable.unwrap())
            });
            let mut contradictions = 0;
            let power = mean(300, |dice| {
                let Difference { p_value, interval: [low, high], .. } =
                    compare(dice, suite, clusters, detectable);
                contradictions += u32::from((p_value <= 0.05) != (low > 0.0 || high < 0.0));
                p_value <= 0.05
            });
            println!(
                "{}, {clusters} clusters: power {power:.2} at {detectable:.3}; \
                 interval and test disagree {contradictions} times in 300",
                suite.0
            );
            assert!((0.7..0.95).contains(&power) && contradictions < 30);
        }
    }
}
