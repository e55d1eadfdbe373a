//! Exact numbers of bounded size: reading, rounding and writing them.

use gradebox_sdk::Result;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

pub(crate) type Number = num_rational::BigRational;

/// In a numerator or a denominator. It keeps each operation cheap, and is within what `std/number` reads.
const MOST_BITS: u64 = 1024;
const TOO_LARGE: &str = "a number has over 1,024 bits (about 300 digits)";
pub(crate) const BY_ZERO: &str = "division by zero";

fn bits(number: &Number) -> u64 {
    number.numer().bits().max(number.denom().bits())
}

pub(crate) fn bounded(number: Number) -> Result<Number> {
    if bits(&number) > MOST_BITS { Err(TOO_LARGE.into()) } else { Ok(number) }
}

pub(crate) fn whole(number: &Number, role: &str) -> Result<BigInt> {
    let refusal = || format!("{role} must be whole, not {}", write(number, 0)).into();
    number.is_integer().then(|| number.to_integer()).ok_or_else(refusal)
}

pub(crate) fn power(base: &Number, exponent: &Number) -> Result<Number> {
    let exponent = whole(exponent, "an exponent")?.to_i32().ok_or(TOO_LARGE)?;
    if base.is_zero() && exponent < 0 {
        return Err(BY_ZERO.into());
    }
    if (bits(base) - 1) * u64::from(exponent.unsigned_abs()) > MOST_BITS {
        return Err(TOO_LARGE.into());
    }
    bounded(base.pow(exponent))
}

pub(crate) fn ten_to(exponent: impl Into<BigInt>) -> Result<Number> {
    power(&BigInt::from(10).into(), &exponent.into().into())
}

/// A half goes to the even neighbour, as in Python.
pub(crate) fn round(number: &Number, places: impl Into<BigInt>) -> Result<Number> {
    let scale = ten_to(places)?;
    let raised = number * &scale + Number::new(1.into(), 2.into());
    let nearest = raised.floor().to_integer();
    let overshot = raised.is_integer() && nearest.is_odd();
    bounded(Number::from(nearest - u8::from(overshot)) / scale)
}

/// Reads `12`, `-0.5` or `1e-7`.
pub(crate) fn read(text: &str) -> Result<Number> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (integer, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (Ok(digits), Ok(exponent)) =
        (format!("{integer}{fraction}").parse::<BigInt>(), exponent.parse::<BigInt>())
    else {
        return Err(format!("`{text}` is not a number").into());
    };
    bounded(ten_to(exponent - fraction.replace('_', "").len())? * bounded(digits.into())?)
}

/// An integer or an exact decimal, padded to `least_places`. Failing those, `a/b`.
pub(crate) fn write(number: &Number, least_places: u8) -> String {
    let twos = number.denom().trailing_zeros().unwrap_or(0) as u32;
    let (mut rest, mut fives) = (number.denom() >> twos, 0);
    while (&rest % 5u8).is_zero() {
        rest /= 5u8;
        fives += 1;
    }
    if !rest.is_one() {
        return number.to_string();
    }
    let places = twos.max(fives).max(least_places.into());
    let digits = number.numer().abs() * BigInt::from(10).pow(places) / number.denom();
    let mut text = format!("{digits:0width$}", width = places as usize + 1);
    if places > 0 {
        text.insert(text.len() - places as usize, '.');
    }
    if number.is_negative() { format!("-{text}") } else { text }
}
