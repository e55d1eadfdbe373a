//! Edit distance as a score.

use crate::align::Aligner;
use crate::tokens::Vocabulary;

/// `None` if the answer is too long to align.
pub(crate) fn similarity(answer: &str, references: &[String]) -> Option<f64> {
    let mut vocabulary = Vocabulary::new();
    let mut read = |text: &str| vocabulary.number(text.replace("\r\n", "\n").chars());
    let answer = read(answer);
    let references: Vec<_> = references.iter().map(|text| read(text)).collect();
    let mut aligner = Aligner::new(&answer, &references)?;
    let scores = references.iter().map(|reference| {
        let longer = answer.len().max(reference.len());
        (longer - aligner.edit_distance(reference)) as f64 / longer as f64
    });
    Some(scores.fold(0.0, f64::max))
}
