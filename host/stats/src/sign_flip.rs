//! The sign-flip test: if the two runs are alike, each change was as likely to go the other way.
//! When all changes have one magnitude, it is McNemar's exact test.

use std::f64::consts::TAU;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// The most partial sums that the exact test may form.
const EXACT_WORK: usize = 1 << 18;
const DRAWS: u32 = 9_999;
/// How many of the largest changes get a sign of their own in a draw. The rest are then each small
/// beside the whole, so their sum is drawn as one normal variable.
const SIGNED: usize = 512;

/// The two-sided p-value of `changes`: pairs of an amount, and how many clusters changed by it.
pub(crate) fn p_value(changes: impl Iterator<Item = (i128, u64)>) -> f64 {
    let mut changes: Vec<_> = changes.filter(|&(amount, _)| amount != 0).collect();
    let total: i128 = changes.iter().map(|&(amount, count)| amount * i128::from(count)).sum();
    // Amounts are rounded, which must not break a tie with the total.
    let slack: i128 = changes.iter().map(|&(_, count)| 2 * i128::from(count)).sum();
    let extreme = total.abs() - slack;
    if extreme <= 0 {
        return 1.0;
    }
    changes.iter_mut().for_each(|(amount, _)| *amount = amount.abs());
    merge(&mut changes);
    let chance = exact(&changes, extreme).unwrap_or_else(|| sampled(&changes, extreme as f64));
    chance.clamp(f64::MIN_POSITIVE, 1.0)
}

/// The chance of a sum at least `extreme` from zero. None if that is too much work.
fn exact(magnitudes: &[(i128, u64)], extreme: i128) -> Option<f64> {
    let mut sums = vec![(0, 1.0)];
    let mut work = 0;
    for (index, &(magnitude, count)) in magnitudes.iter().enumerate() {
        // The first magnitude is free, so that McNemar's test is exact at any size.
        if index > 0 {
            work = sums.len().saturating_mul(count as usize + 1).saturating_add(work);
        }
        if work > EXACT_WORK {
            return None;
        }
        let mut next = Vec::new();
        for (heads, chance) in (0..).zip(coin_tosses(count)).filter(|&(_, chance)| chance > 0.0) {
            let step = magnitude * (2 * heads - i128::from(count));
            next.extend(sums.iter().map(|&(sum, so_far)| (sum + step, so_far * chance)));
        }
        merge(&mut next);
        sums = next;
    }
    Some(sums.iter().filter(|(sum, _)| sum.abs() >= extreme).map(|(_, chance)| chance).sum())
}

/// An estimate of what [`exact`] gives. The data count as one draw, which keeps the test valid.
fn sampled(magnitudes: &[(i128, u64)], extreme: f64) -> f64 {
    let mut largest_first = magnitudes
        .iter()
        .rev()
        .flat_map(|&(magnitude, count)| std::iter::repeat_n(magnitude as f64, count as usize));
    let signed: Vec<_> = largest_first.by_ref().take(SIGNED).map(|size| [size, -size]).collect();
    let deviation_of_rest = largest_first.map(|size| size * size).sum::<f64>().sqrt();
    let mut random = ChaCha8Rng::from_seed([0; 32]);
    let mut as_extreme = 1;
    for _ in 0..DRAWS {
        let mut sum = deviation_of_rest * normal(&mut random);
        for chunk in signed.chunks(64) {
            let signs = random.next_u64();
            for (bit, either) in chunk.iter().enumerate() {
                sum += either[(signs >> bit & 1) as usize];
            }
        }
        as_extreme += u32::from(sum.abs() >= extreme);
    }
    f64::from(as_extreme) / f64::from(DRAWS + 1)
}

/// The chance of each number of heads, from 0 up.
fn coin_tosses(tosses: u64) -> impl Iterator<Item = f64> {
    // The exponent is kept apart, since both the ways and 2^tosses soon overflow.
    let (mut ways, mut exponent) = (1.0, -(tosses as i64));
    (0..=tosses).map(move |heads| {
        let chance = libm::scalbn(ways, i32::try_from(exponent).unwrap_or(i32::MIN));
        let (fraction, shift) = libm::frexp(ways * (tosses - heads) as f64 / (heads + 1) as f64);
        (ways, exponent) = (fraction, exponent + i64::from(shift));
        chance
    })
}

/// A standard normal variable, by the Box-Muller transform.
fn normal(random: &mut ChaCha8Rng) -> f64 {
    let mut uniform = || (f64::from(random.next_u32()) + 1.0) / (1u64 << 32) as f64;
    (-2.0 * libm::log(uniform())).sqrt() * libm::cos(TAU * uniform())
}

/// Sorts by key, and adds up the weights of equal keys.
fn merge<W: Copy + std::ops::AddAssign>(entries: &mut Vec<(i128, W)>) {
    entries.sort_by_key(|&(key, _)| key);
    entries.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 += next.1;
        }
        same
    });
}
