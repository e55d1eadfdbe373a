//! Picks the options that a reply gives as its answer.

use gradebox_extract::text::{first_sentence, head, last_sentence, tail, words};
use gradebox_extract::wording::{endorses, is_lead_in};
use gradebox_extract::{Marker, Stance, Statement, undecorate};

use crate::letters::Letters;
use crate::mention::{Mention, mentions};
use crate::selection::{Ballot, Selection};

/// How many bytes of a statement, or at either end of a reply, are searched for a choice.
const PASSAGE: usize = 4096;

pub(crate) fn find(ballot: Ballot<'_>) -> Option<Selection<'_>> {
    ballot.reply.final_claim(|statement| stated(ballot, statement), || unmarked(ballot))
}

fn stated<'a>(ballot: Ballot<'a>, statement: Statement<'a>) -> Option<Selection<'a>> {
    let text = head(statement.text, PASSAGE);
    let Some(mut selection) = opening(ballot, text) else {
        let sentence = first_sentence(text);
        // After "the answer is", prose more often leads away from an answer than to one.
        return match statement.marker {
            Marker::Phrase => parenthesised(ballot, sentence),
            _ => closing(ballot, sentence),
        };
    };
    // A list under the marker has one choice a line.
    if ballot.reply.before(text).trim_end_matches(' ').ends_with('\n') {
        let heads = text.lines().skip(1).map_while(|line| line_head(ballot, line));
        for mention in heads.filter(|mention| !ballot.reply.denies(mention.text)) {
            selection.value = selection.value | mention.letter;
            selection.text = ballot.reply.covering(selection.text, mention.text);
        }
    }
    Some(selection)
}

/// What `text` opens with: letters, or the text of an option.
fn opening<'a>(ballot: Ballot<'a>, text: &'a str) -> Option<Selection<'a>> {
    let Ballot { reply, options } = ballot;
    let sentence = first_sentence(text);
    let by_text = options.opening(text);
    let exists = |mention: &Mention| options.letters().contains(mention.letter);
    let first = mentions(reply, sentence).next().filter(|first| {
        is_lead_in(reply.between(&text[..0], first.text))
            && (exists(first) || by_text.is_none() && first.ends_line(reply))
    });
    match (first, by_text) {
        // The option "C. elegans" is not option C, but a lone "C" is.
        (Some(first), _) if by_text.is_none_or(|(_, name)| words(name).nth(1).is_none()) => {
            // "Not A but B" chooses B.
            let instead = || ballot.mentions(sentence).find(|other| !reply.denies(other.text));
            let anchor = if reply.denies(first.text) { instead() } else { None };
            Some(ballot.select(anchor.unwrap_or(first), true))
        }
        (_, Some((letter, name))) => Some(ballot.single(letter, name)),
        _ => {
            let run = undecorate(sentence);
            let letters = Letters::run(run).filter(|&run| options.letters().contains(run))?;
            Some(ballot.single(letters, run))
        }
    }
}

/// With no marker: the last choice called right, else the opening one, else the closing one.
fn unmarked(ballot: Ballot<'_>) -> Option<Selection<'_>> {
    let text = ballot.reply.text().trim();
    let end = tail(text, PASSAGE);
    let endorsed = ballot.mentions(end).rfind(|&mention| is_endorsed(ballot, mention));
    let conclusion = last_sentence(end.trim_end_matches(['.', '!', '*', '。']));
    (endorsed.map(|mention| ballot.select(mention, false)))
        .or_else(|| up_front(ballot, head(text, PASSAGE)))
        .or_else(|| closing(ballot, conclusion))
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
    let selection = opening(ballot, text).filter(|it| it.stance != Stance::Denied)?;
    let after = ballot.reply.after(selection.text);
    let stands_alone = !after.lines().next().unwrap_or_default().contains(char::is_alphanumeric);
    let mut others = ballot.mentions(text).filter(|other| !selection.value.contains(other.letter));
    let is_survey = others.any(|other| match stands_alone {
        true => other.heads_line(ballot.reply) && other.ends_line(ballot.reply),
        false => {
            (other.is_marked || other.heads_line(ballot.reply)) && !ballot.reply.denies(other.text)
        }
    });
    let is_subject = after.strip_prefix(' ').is_some_and(|rest| {
        words(rest).next().is_some_and(|word| !matches!(word, "because" | "since" | "as"))
            && rest.starts_with(char::is_lowercase)
    });
    (!is_survey && !is_subject).then_some(selection)
}

/// What a concluding sentence settles on: "The closest is (F)", "So it must be B", "It is Paris".
fn closing<'a>(ballot: Ballot<'a>, sentence: &'a str) -> Option<Selection<'a>> {
    let Ballot { reply, options } = ballot;
    let is_bare_choice = |mention: &Mention| {
        let before = reply.before(mention.text).trim_end_matches([' ', '*', '$']);
        // After a number, a letter is a unit.
        mention.ends_line(reply)
            && !before.ends_with(|c: char| c.is_ascii_digit() || "=}/".contains(c))
    };
    let mut candidates = ballot.mentions(sentence).filter(|mention| {
        let is_capital = mention.text.starts_with(char::is_uppercase);
        // A last line such as "D) Madrid" may be the end of a list of all the options.
        let is_listed = mention.heads_line(reply) && follows_a_listed_option(ballot, sentence);
        is_capital
            && (mention.is_marked || is_bare_choice(mention))
            && !is_listed
            && !reply.denies(mention.text)
    });
    let Some(first) = candidates.next() else {
        return options.closing(sentence).map(|(letter, name)| ballot.single(letter, name));
    };
    let mut selection = ballot.select(first, false);
    if let Some(other) = candidates.find(|other| !selection.value.contains(other.letter)) {
        selection.stance = Stance::Hedged;
        selection.value = selection.value | other.letter;
        selection.text = reply.covering(selection.text, other.text);
    }
    Some(selection)
}

/// "Paris (B)": a letter in parentheses that ends the sentence.
fn parenthesised<'a>(ballot: Ballot<'a>, sentence: &'a str) -> Option<Selection<'a>> {
    closing(ballot, sentence).filter(|_| sentence.trim_end_matches(['*', ' ', '\r']).ends_with(')'))
}

fn follows_a_listed_option<'a>(ballot: Ballot<'a>, line: &'a str) -> bool {
    let above = tail(&ballot.reply.text()[..ballot.reply.span(line).start], PASSAGE);
    above.trim_end().lines().next_back().is_some_and(|above| line_head(ballot, above).is_some())
}

fn line_head<'a>(ballot: Ballot<'a>, line: &'a str) -> Option<Mention<'a>> {
    ballot.mentions(line).next().filter(|mention| mention.heads_line(ballot.reply))
}
