//! Counting the n-grams that two texts share.

/// Enough for a `char` or a word's number, and few enough that six fit in a `u128`.
const TOKEN_BITS: u32 = 21;

/// The n-grams of one text for one n, packed and sorted, so that no input makes them slow.
pub(crate) struct Ngrams(Vec<u128>);

impl Ngrams {
    pub(crate) fn new(tokens: &[u32], n: usize) -> Self {
        let pack = |gram: &[u32]| gram.iter().fold(0, |all, &t| all << TOKEN_BITS | u128::from(t));
        let mut grams: Vec<u128> = tokens.windows(n).map(pack).collect();
        grams.sort_unstable();
        Self(grams)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Counts matches, each n-gram as often as the one reference that has most of it allows.
    pub(crate) fn matches(&self, references: &[Self]) -> usize {
        // Each match is named by its place in `self`, so two references cannot both count it.
        let mut places = Vec::with_capacity(references.iter().map(Self::len).sum());
        for run in references.iter().flat_map(|reference| reference.0.chunk_by(u128::eq)) {
            let first = self.0.partition_point(|gram| *gram < run[0]);
            places
                .extend((first..first + run.len()).take_while(|&at| self.0.get(at) == run.first()));
        }
        if references.len() > 1 {
            places.sort_unstable();
            places.dedup();
        }
        places.len()
    }

    pub(crate) fn overlap(&self, reference: Self) -> Overlap {
        Overlap {
            answer: self.len(),
            reference: reference.len(),
            shared: self.matches(&[reference]),
        }
    }
}

/// How many units each side has, and how many they share.
pub(crate) struct Overlap {
    pub(crate) answer: usize,
    pub(crate) reference: usize,
    pub(crate) shared: usize,
}

impl Overlap {
    pub(crate) fn f1(&self) -> f64 {
        2.0 * self.shared as f64 / (self.answer + self.reference).max(1) as f64
    }
}
