//! Random numbers that never change: SplitMix64, keyed by the FNV-1a hash of a name.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

/// Each name and attempt has its own stream, so that no draw moves another.
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64, name: &str, attempt: u32) -> Self {
        let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        Self([seed, hash, attempt.into()].iter().fold(0, |key, part| Self(key ^ part).next()))
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// `count` must be positive. A spare word keeps the bias of the remainder under 2^-64.
    pub(crate) fn below(mut self, count: &BigInt) -> BigInt {
        let words = 0..=count.bits().div_ceil(64);
        words.fold(BigInt::ZERO, |drawn, _| (drawn << 64) + self.next()) % count
    }

    /// A position in a list that is not empty.
    pub(crate) fn position(self, length: usize) -> usize {
        self.below(&length.into()).to_usize().unwrap_or(0)
    }
}
