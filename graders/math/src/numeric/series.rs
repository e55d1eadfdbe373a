//! The complex exponential and logarithm in fixed point. Other functions are built on these.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, One, ToPrimitive, Zero};

use super::{Budget, Fault, Number, Result};

/// Extra bits that absorb the rounding of intermediate steps.
const SLACK: u64 = 64;

/// How many bits of a logarithm the first guess, in floating point, surely gets right.
const GUESSED_BITS: u64 = 36;

/// `(re + im·i) / 2^bits`.
#[derive(Clone)]
pub(super) struct Fixed {
    pub(super) re: BigInt,
    pub(super) im: BigInt,
    pub(super) bits: u64,
}

impl Fixed {
    pub(super) fn of(number: &Number, bits: u64) -> Self {
        let scaled = |part: &BigInt| (part << bits) / &number.den;
        Self { re: scaled(&number.re), im: scaled(&number.im), bits }
    }

    fn with_bits(&self, bits: u64) -> Self {
        let shift = |part: &BigInt| match bits.checked_sub(self.bits) {
            Some(more) => part << more,
            None => part >> (self.bits - bits),
        };
        Self { re: shift(&self.re), im: shift(&self.im), bits }
    }

    fn size(&self) -> u64 {
        self.re.bits().max(self.im.bits())
    }

    fn times(&self, other: &Self, budget: &Budget) -> Result<Self> {
        let is_real = self.im.is_zero() && other.im.is_zero();
        budget.spend(if is_real { 2 } else { 5 }, self.size().max(other.size()))?;
        Ok(Self {
            re: (&self.re * &other.re - &self.im * &other.im) >> self.bits,
            im: (&self.re * &other.im + &self.im * &other.re) >> self.bits,
            bits: self.bits,
        })
    }

    /// Halves the operand until Taylor's series is short, and squares the sum as often.
    pub(super) fn exp(&self, budget: &Budget) -> Result<Self> {
        let halvings = self.size().saturating_sub(self.bits) + self.bits.isqrt();
        let bits = self.bits + halvings + SLACK;
        let small = Self { bits, ..self.with_bits(bits - halvings) };
        let mut sum = Self { re: BigInt::one() << bits, im: BigInt::ZERO, bits };
        let mut term = sum.clone();
        for index in 1_u32.. {
            term = term.times(&small, budget)?;
            term.re /= index;
            term.im /= index;
            if term.size() <= 1 {
                break;
            }
            sum.re += &term.re;
            sum.im += &term.im;
        }
        for _ in 0..halvings {
            sum = sum.times(&sum, budget)?;
        }
        Ok(sum.with_bits(self.bits))
    }

    /// The principal value, by Newton's method. Each step doubles the bits that are right.
    pub(super) fn ln(&self, budget: &Budget) -> Result<Self> {
        let mut log = self.rough_ln().ok_or(Fault::Undefined)?;
        let slack = self.size().abs_diff(self.bits) + SLACK;
        let mut right = GUESSED_BITS;
        while right < self.bits {
            right = self.bits.min(2 * right);
            log = log.with_bits(right + slack);
            let inverse = Self { re: -&log.re, im: -&log.im, bits: log.bits }.exp(budget)?;
            let ratio = self.with_bits(log.bits).times(&inverse, budget)?;
            log.re += ratio.re - (BigInt::one() << log.bits);
            log.im += ratio.im;
        }
        Ok(log.with_bits(self.bits))
    }

    fn rough_ln(&self) -> Option<Self> {
        const BITS: u64 = 60;
        let dropped = self.size().saturating_sub(BITS);
        let (re, im) = ((&self.re >> dropped).to_f64()?, (&self.im >> dropped).to_f64()?);
        let doublings = dropped as f64 - self.bits as f64;
        let scaled = |part: f64| BigInt::from_f64(part * (1_u64 << BITS) as f64);
        let length = re.hypot(im).ln() + doublings * std::f64::consts::LN_2;
        Some(Self { re: scaled(length)?, im: scaled(im.atan2(re))?, bits: BITS })
    }
}
