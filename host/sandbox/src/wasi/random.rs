use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wasmtime::Result;

use super::Function;
use crate::state::State;
use crate::{Failure, FailureKind};

const MAX_BYTES: u64 = 16 << 20;

/// What a random byte costs, against 1 for a byte that is only copied.
const BYTE_PRICE: usize = 4;

/// One ChaCha20 stream behind all three of WASI's sources. Its key is the seed in little-endian
/// order, then zeros. Verdicts may depend on every bit of it, so none of this can change.
pub(crate) struct Random {
    seed: u64,
    /// Made on first use, since few plugins need it.
    stream: Option<Box<ChaCha20Rng>>,
}

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self { seed, stream: None }
    }

    fn stream(&mut self) -> &mut ChaCha20Rng {
        self.stream.get_or_insert_with(|| {
            let mut key = [0; 32];
            key[..8].copy_from_slice(&self.seed.to_le_bytes());
            Box::new(ChaCha20Rng::from_seed(key))
        })
    }

    fn next(&mut self) -> u64 {
        self.stream().next_u64()
    }
}

pub(super) fn define(function: Function<'_, '_>) -> Option<Result<()>> {
    Some(match function.name {
        "get-random-bytes" | "get-insecure-random-bytes" => {
            function.is(|state, (length,)| Ok((state.random_bytes(length)?,)))
        }
        "get-random-u64" | "get-insecure-random-u64" => {
            function.is(|state, ()| Ok((state.random.next(),)))
        }
        "insecure-seed" => {
            function.is(|state, ()| Ok(((state.random.next(), state.random.next()),)))
        }
        _ => return None,
    })
}

impl State {
    pub(crate) fn random_bytes(&mut self, length: u64) -> Result<Vec<u8>> {
        if length > MAX_BYTES {
            let message =
                format!("the plugin asked for {length} random bytes at once; the limit is 16 MiB");
            return Err(Failure::new(FailureKind::Memory, message).into());
        }
        self.host.charge(length as usize * BYTE_PRICE)?;
        let mut bytes = vec![0; length as usize];
        self.random.stream().fill_bytes(&mut bytes);
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seed_zero_gives_the_chacha20_test_vector() {
        // RFC 8439, appendix A.1, vector 1.
        assert_eq!(hex::encode(Random::new(0).next().to_le_bytes()), "76b8e0ada0f13d90");
        assert_ne!(Random::new(1).next(), Random::new(0).next());
    }
}
