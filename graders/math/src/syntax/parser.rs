//! The parser, and its loosest rules: lists, relations, operations on sets, and units.

use super::lexer::Token;
use super::{signs, vocabulary};
use crate::tree::{Kind, Node};

/// How deeply rules may nest. A level of brackets takes one or two.
const MAX_DEPTH: usize = 48;

const MAX_UNIT_WORDS: usize = 4;

/// A recursive descent that never backtracks. `None` means that the text is not maths.
pub(super) struct Parser {
    /// What is left, last first.
    tokens: Vec<Token>,
    depth: usize,
    /// Whether the next `|` closes an absolute value.
    pub(super) within_bars: bool,
}

impl Parser {
    pub(super) fn new(mut tokens: Vec<Token>) -> Self {
        // A box around a sentence, as in `\boxed{\text{Answer: } 5}`, groups nothing.
        if let [Token::Sign('{'), Token::Word(_), .., Token::Sign('}')] = &tokens[..]
            && tokens.iter().filter(|token| **token == Token::Sign('{')).count() == 1
        {
            tokens.pop();
            tokens.remove(0);
        }
        tokens.reverse();
        Self { tokens, depth: 0, within_bars: false }
    }

    pub(super) fn whole(mut self) -> Option<Node> {
        self.skip_lead_in();
        let letter = self.option_letter();
        let value = Kind::List.joining(self.items()?);
        let tree = Kind::Choice.joining(letter.into_iter().chain([value]).collect());
        self.tokens.is_empty().then_some(tree)
    }

    pub(super) fn peek(&self, ahead: usize) -> Option<&Token> {
        self.tokens.iter().rev().nth(ahead)
    }

    pub(super) fn next(&mut self) -> Option<Token> {
        self.tokens.pop()
    }

    pub(super) fn put_back(&mut self, token: Token) {
        self.tokens.push(token);
    }

    pub(super) fn eat(&mut self, token: &Token) -> bool {
        self.tokens.pop_if(|next| next == token).is_some()
    }

    /// Takes the next token if it is one of `signs`.
    pub(super) fn sign(&mut self, signs: &str) -> Option<char> {
        let &Token::Sign(sign) = self.peek(0)? else { return None };
        self.tokens.pop_if(|_| signs.contains(sign)).map(|_| sign)
    }

    /// Takes the next tokens if they are exactly `signs`.
    pub(super) fn sequence(&mut self, signs: &str) -> bool {
        let found = signs.chars().enumerate().all(|(at, c)| self.peek(at) == Some(&Token::Sign(c)));
        if found {
            self.tokens.truncate(self.tokens.len() - signs.chars().count());
        }
        found
    }

    /// Every cycle of rules passes through here.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// Items between commas, with `1 \pm 2` counted as two.
    pub(super) fn items(&mut self) -> Option<Vec<Node>> {
        let is_outermost = self.depth == 0;
        let mut items = Vec::new();
        loop {
            let mut item = self.relation()?;
            let mut has_comma = self.sign(",").is_some();
            if !has_comma && is_condition(&item) && self.conjunction("and") {
                let other = self.relation()?;
                item = Kind::Intersection.of([item, other]);
                has_comma = self.sign(",").is_some();
            }
            if is_outermost {
                items.extend(signs::expand(item)?);
            } else {
                items.push(item);
            }
            if !(self.conjunction("and") || self.conjunction("or") || has_comma) {
                return Some(items);
            }
        }
    }

    fn conjunction(&mut self, word: &str) -> bool {
        self.tokens.pop_if(|next| matches!(next, Token::Word(next) if next == word)).is_some()
    }

    pub(super) fn relation(&mut self) -> Option<Node> {
        let mut sides = vec![self.sets()?];
        let mut signs = String::new();
        while let Some(sign) = self.sign("=≈≠<>≤≥∈") {
            let side = self.sets()?;
            // In `\pi \approx 3.14` the answer is the exact side. In `x \approx 3.14` there is none.
            if sign != '≈' || sides.len() == 1 && !sides[0].is_constant() {
                sides.push(side);
                signs.push(if sign == '≈' { '=' } else { sign });
            }
        }
        let only = |allowed: &str| signs.chars().all(|sign| allowed.contains(sign));
        let steps = signs.chars().map(|sign| matches!(sign, '≤' | '≥'));
        match signs.as_str() {
            "" => sides.pop(),
            "≠" => Some(Kind::NotEqual.of(sides)),
            "∈" => Some(Kind::Member.of(sides)),
            _ if only("=") => {
                // The middle of a chain is working, as is a left side without variables.
                let (last, first) = (sides.pop()?, sides.swap_remove(0));
                let is_working = first.is_constant() && last.is_constant();
                Some(if is_working { last } else { Kind::Equation.of([first, last]) })
            }
            _ if only("<≤") => Some(Kind::Rising(steps.collect()).of(sides)),
            _ if only(">≥") => {
                sides.reverse();
                Some(Kind::Rising(steps.rev().collect()).of(sides))
            }
            _ => None,
        }
    }

    fn sets(&mut self) -> Option<Node> {
        let mut operands = vec![self.ratio()?];
        let Some(sign) = self.sign("∪∩∖") else { return operands.pop() };
        operands.push(self.ratio()?);
        while self.eat(&Token::Sign(sign)) {
            operands.push(self.ratio()?);
        }
        Some(match sign {
            '∪' => Kind::Union.of(operands),
            '∩' => Kind::Intersection.of(operands),
            _ => Kind::Difference.of(operands),
        })
    }

    fn ratio(&mut self) -> Option<Node> {
        if let Some(text) = self.text() {
            return Some(text);
        }
        let mut terms = vec![self.sum()?];
        // After a variable, a colon is the "such that" of a set.
        while (self.depth == 0 || terms[0].is_constant()) && self.sign(":").is_some() {
            terms.push(self.sum()?);
        }
        self.with_unit(Kind::Ratio.joining(terms))
    }

    /// An answer in words. A lone letter is left to be a variable.
    fn text(&mut self) -> Option<Node> {
        let is_letter = matches!(self.peek(0), Some(Token::Word(word)) if word.len() == 1);
        if is_letter && !matches!(self.peek(1), Some(Token::Word(_))) {
            return None;
        }
        let text = std::iter::from_fn(|| self.word()).collect::<Vec<_>>().join(" ").to_lowercase();
        let article = ["a ", "an ", "the "].iter().find(|article| text.starts_with(**article));
        let text = text[article.map_or(0, |article| article.len())..].to_owned();
        Some(match text.as_str() {
            "" => return None,
            "all real numbers" | "all reals" => super::primary::reals(),
            "no solution" | "no solutions" | "empty set" => Kind::Set.leaf(),
            _ => vocabulary::small_number(&text).map_or(Kind::Text(text).leaf(), Node::integer),
        })
    }

    fn word(&mut self) -> Option<String> {
        let is_word = |next: &mut Token| matches!(next, Token::Word(w) if w != "and" && w != "or");
        match self.tokens.pop_if(is_word)? {
            Token::Word(word) => Some(word),
            _ => None,
        }
    }

    /// Takes the words after a value, spelling "square feet" and `ft^2` alike.
    fn with_unit(&mut self, mut value: Node) -> Option<Node> {
        let (mut unit, mut power) = (String::new(), String::new());
        for count in 0.. {
            let Some(word) = self.word() else { break };
            let is_variable = matches!(&*word, "x" | "y" | "z" | "n");
            if count == MAX_UNIT_WORDS || is_variable || vocabulary::is_qualifier(&word) {
                return None;
            }
            match (vocabulary::magnitude(&word), vocabulary::known_unit(&word).unwrap_or(&word)) {
                (Some(zeros), _) => value = value.times(Kind::Decimal("1".into(), zeros).leaf()),
                (_, "square" | "squared") => power = "2".into(),
                (_, "cubic" | "cubed") => power = "3".into(),
                (_, "per" | "st" | "nd" | "rd" | "th") => {}
                (_, name) => unit
                    .push_str(name.to_lowercase().trim_end_matches(|c| c == 's' && name.len() > 3)),
            }
            if self.sign("^").is_some() {
                power = match self.argument()?.kind {
                    Kind::Decimal(digits, 0) => digits,
                    _ => "?".into(),
                };
            }
            if self.sign("/").is_some()
                && let Some(&Token::Letter(letter)) = self.peek(0)
            {
                self.next();
                self.put_back(Token::Word(letter.into()));
            }
        }
        // A plain "units" says nothing that could be wrong.
        let is_vague = unit.is_empty() || unit == "unit";
        if unit.is_empty() && !power.is_empty() {
            return Some(Kind::Power.of([value, Node::integer(power.parse().ok()?)]));
        }
        Some(if is_vague { value } else { Kind::Unit(unit + &power).of([value]) })
    }
}

fn is_condition(node: &Node) -> bool {
    matches!(node.kind, Kind::Rising(_) | Kind::NotEqual)
}
