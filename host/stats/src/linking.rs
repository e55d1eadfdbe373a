//! How much harder one revision's cases are than another's, told by the cases that they share.

use crate::estimate::Z;
use crate::{Pair, Shift};

/// The values of one cluster's cases, each from 0 to 1.
#[derive(Clone, Debug, Default)]
pub struct Family {
    /// Of those that both runs have unchanged.
    pub linking: Vec<Pair>,
    /// Of the first run's others.
    pub only_before: Vec<f64>,
    /// Of the second run's others.
    pub only_after: Vec<f64>,
}

/// By how much the change of cases alone lowers the score. In each run, that is how far all of its
/// cases score below the linking ones. None if no case links.
pub fn difficulty(families: &[Family]) -> Option<Shift> {
    let groups: [fn(&Family) -> Vec<f64>; 4] = [
        |family| family.linking.iter().map(|pair| pair.before).collect(),
        |family| family.only_before.clone(),
        |family| family.linking.iter().map(|pair| pair.after).collect(),
        |family| family.only_after.clone(),
    ];
    let values: Vec<_> = families.iter().map(|family| groups.map(|group| group(family))).collect();
    let count = [0, 1, 2, 3]
        .map(|group| values.iter().map(|family| family[group].len() as f64).sum::<f64>());
    let total =
        [0, 1, 2, 3].map(|group| values.iter().flat_map(|family| &family[group]).sum::<f64>());
    Some(()).filter(|()| count[0] > 0.0)?;
    let [before, after] = [1, 3].map(|group| count[group] / (count[0] + count[group]));
    let weights = [-before, before, after, -after];
    let present = || (0..4).filter(|group| count[*group] > 0.0);
    let size: f64 = present().map(|group| weights[group] * total[group] / count[group]).sum();

    // Each group gets a made-up pass and fail, as Agresti and Caffo's interval has, so that a few
    // new cases that all fail do not look certain.
    let mean = |group: usize| (total[group] + 1.0) / (count[group] + 2.0);
    let pull =
        |group: usize, value: f64| weights[group] * (value - mean(group)) / (count[group] + 2.0);
    let of_family = |family: &[Vec<f64>; 4]| {
        present()
            .flat_map(|group| family[group].iter().map(move |value| pull(group, *value)))
            .sum::<f64>()
            .powi(2)
    };
    let made_up: f64 =
        present().map(|group| pull(group, 0.0).powi(2) + pull(group, 1.0).powi(2)).sum();
    let half = Z * (values.iter().map(of_family).sum::<f64>() + made_up).sqrt();
    let centre: f64 = present().map(|group| weights[group] * mean(group)).sum();
    Some(Shift { size, interval: [(centre - half).min(size), (centre + half).max(size)] })
}
