//! Exact decimal numbers.

use std::cmp::Ordering;
use std::fmt;

/// How many significant digits a divisor may have, so that remainders fit in a `u128`.
const DIVISOR_DIGITS: usize = 36;

/// How many zeros are written out before an exponent is used instead.
const PLAIN_ZEROS: i64 = 40;

/// `digits` times ten to the `exponent`. Each number has just one such form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Number {
    negative: bool,
    /// No zero at either end, and so empty for zero.
    digits: Box<str>,
    exponent: i64,
}

impl Number {
    pub(crate) fn new(negative: bool, whole: &str, fraction: &str, exponent: i32) -> Self {
        let written = [whole, fraction].concat();
        let significant = written.trim_end_matches('0');
        if significant.is_empty() {
            return Self::default();
        }
        Self {
            negative,
            digits: significant.trim_start_matches('0').into(),
            exponent: i64::from(exponent) + whole.len() as i64 - significant.len() as i64,
        }
    }

    /// Whether it has no fraction, however it was written.
    pub fn is_integer(&self) -> bool {
        self.exponent >= 0
    }

    /// How many significant digits it has.
    pub fn precision(&self) -> usize {
        self.digits.len()
    }

    /// Its value, if it is a whole number and not negative. A huge one becomes `usize::MAX`.
    pub fn as_count(&self) -> Option<usize> {
        (self.is_integer() && !self.negative)
            .then(|| self.to_string().parse().unwrap_or(usize::MAX))
    }

    /// Whether it is positive and short enough for [`Self::is_multiple_of`].
    pub fn is_divisor(&self) -> bool {
        !self.negative && (1..=DIVISOR_DIGITS).contains(&self.digits.len())
    }

    /// Whether dividing by `divisor` leaves no remainder. False unless that [`Self::is_divisor`].
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        let Some(modulus) = divisor.digits.parse::<u128>().ok().filter(|_| divisor.is_divisor())
        else {
            return false;
        };
        let Ok(zeros) = u64::try_from(self.exponent - divisor.exponent) else {
            return self.digits.is_empty();
        };
        // Zeros supply only twos and fives, and the modulus has fewer of either than it has bits.
        let zeros = (0..zeros.min(modulus.ilog2().into())).map(|_| 0);
        let digits = self.digits.bytes().map(|digit| u128::from(digit - b'0'));
        digits.chain(zeros).fold(0, |rest, digit| (rest * 10 + digit) % modulus) == 0
    }

    fn sign(&self) -> i8 {
        if self.negative { -1 } else { i8::from(!self.digits.is_empty()) }
    }

    /// How many digits stand before the point; negative if zeros follow it.
    fn magnitude(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sign().cmp(&other.sign()).then_with(|| {
            let size = (self.magnitude(), &self.digits).cmp(&(other.magnitude(), &other.digits));
            if self.negative { size.reverse() } else { size }
        })
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { digits, exponent, .. } = self;
        let sign = if self.negative { "-" } else { "" };
        let zeros = |count: i64| "0".repeat(count as usize);
        match self.magnitude() {
            _ if digits.is_empty() => f.write_str("0"),
            point if *exponent > PLAIN_ZEROS || point < -PLAIN_ZEROS => {
                write!(f, "{sign}{digits}e{exponent}")
            }
            _ if self.is_integer() => write!(f, "{sign}{digits}{}", zeros(*exponent)),
            point @ ..=0 => write!(f, "{sign}0.{}{digits}", zeros(-point)),
            point => {
                let (whole, fraction) = digits.split_at(point as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
        }
    }
}
