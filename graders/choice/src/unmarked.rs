//! Finds the choice in a reply that has no final-answer marker.

use gradebox_extract::Stance;
use gradebox_extract::text::{head, last_sentence, strip_phrase, tail};
use gradebox_extract::wording::endorses;

use crate::answer::{closing, opening};
use crate::mention::Mention;
use crate::selection::{Ballot, PASSAGE, Selection};

/// The last choice called right, else the opening one, the closing one, or the one in bold.
pub(crate) fn find(ballot: Ballot<'_>) -> Option<Selection<'_>> {
    let text = ballot.reply.text().trim();
    let end = tail(text, PASSAGE);
    let endorsed = ballot.mentions(end).rfind(|&mention| is_endorsed(ballot, mention));
    let conclusion = last_sentence(end.trim_end_matches(['.', '!', '*', '。']));
    (endorsed.map(|mention| ballot.select(mention, false)))
        .or_else(|| up_front(ballot, head(text, PASSAGE)))
        .or_else(|| closing(ballot, conclusion))
        .or_else(|| stressed(ballot, end))
}

/// "B is correct", or "I would choose B".
fn is_endorsed(ballot: Ballot, mention: Mention) -> bool {
    let Ballot { reply, .. } = ballot;
    let clause = last_sentence(reply.before(mention.text)).trim_end_matches([' ', '(', '*']);
    let clause = clause.strip_suffix(" option").unwrap_or(clause);
    let verbs = [" choose", " pick", " select", " go with", " going with"];
    let is_chosen =
        verbs.iter().find_map(|verb| clause.strip_suffix(verb)).is_some_and(|subject| {
            ["I", "I'd", "I'll", "I'm", "I would", "I will"].iter().any(|i| subject.ends_with(i))
        });
    let is_supposed = clause.ends_with("If") || clause.ends_with(" if");
    is_chosen || !is_supposed && endorses(reply.after(ballot.with_option_text(mention)))
}

/// A reply that opens with its choice, and is not going through the options one by one.
fn up_front<'a>(ballot: Ballot<'a>, text: &'a str) -> Option<Selection<'a>> {
    let reply = ballot.reply;
    let selection = opening(ballot, text).filter(|first| first.stance != Stance::Denied)?;
    let rest_of_line = reply.after(selection.text).lines().next().unwrap_or_default();
    let stands_alone = !rest_of_line.contains(char::is_alphanumeric);
    // "(a) The power is" starts the first part of a worked solution.
    let names_a_part = selection.text.len() == 1
        && selection.text.starts_with(char::is_lowercase)
        && !stands_alone
        && ballot
            .options
            .strip(selection.value, rest_of_line.trim_start_matches([')', '.', ' ']))
            .is_none();
    let competes = |other: Mention| {
        if stands_alone {
            return other.heads_line(reply) && other.ends_line(reply);
        }
        let on_first_line = !reply.between(selection.text, other.text).contains('\n');
        let is_prominent = other.is_marked && (on_first_line || other.ends_line(reply));
        (is_prominent || other.is_label(reply)) && !reply.denies(other.text)
    };
    let mut others = ballot.mentions(text).filter(|other| !selection.value.contains(other.letter));
    (!names_a_part && !is_subject(rest_of_line) && !others.any(competes)).then_some(selection)
}

/// Whether the letter before `rest` is being talked about: "B denotes", "(A) is tempting".
fn is_subject(rest: &str) -> bool {
    let says = |words| strip_phrase(rest.trim_start_matches([')', '*', ' ']), words).is_some();
    let runs_on = rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
    says(&["is", "seems", "looks", "would", "could"])
        || runs_on && !says(&["because", "since", "as"])
}

/// The only letter in bold, if it is within a sentence and so not a heading.
fn stressed<'a>(ballot: Ballot<'a>, text: &'a str) -> Option<Selection<'a>> {
    let reply = ballot.reply;
    let mut bold = ballot.mentions(text).filter(|mention| {
        mention.is_marked && reply.before(mention.text).trim_end_matches('(').ends_with("**")
    });
    let first = bold.next().filter(|first| !first.heads_line(reply))?;
    bold.all(|other| other.letter == first.letter).then(|| ballot.select(first, false))
}
