//! What may stand before the answer proper: "The area is", an equals sign, an option's letter.

use super::lexer::Token;
use super::parser::Parser;
use super::vocabulary::is_qualifier;
use crate::tree::{Kind, Node};

impl Parser {
    /// Skips words that only introduce a value, and a sign that continues the question.
    pub(super) fn skip_lead_in(&mut self) {
        let word = |at| match self.peek(at) {
            Some(Token::Word(word)) => Some(word.as_str()),
            _ => None,
        };
        let words: Vec<_> = (0..).map_while(word).collect();
        let introduces = match self.peek(words.len()) {
            Some(Token::Sign(':')) => words.last().is_some_and(|word| word.len() > 1),
            Some(_) => matches!(words.last(), Some(&("is" | "are"))),
            None => false,
        };
        if introduces && words.iter().all(|word| *word == "is" || !is_qualifier(word)) {
            for _ in 0..words.len() {
                self.next();
            }
            self.sign(":");
        }
        self.sign("=≈");
    }

    /// Takes the letter of `\textbf{(C)}\ 12`.
    pub(super) fn option_letter(&mut self) -> Option<Node> {
        let letter = match (self.peek(1)?, self.peek(3)?) {
            (_, Token::Word(word)) if word == "or" || word == "and" => return None,
            (_, Token::Sign(',')) => return None,
            (Token::Word(letter), _) => letter.clone(),
            // Outside `\text`, `(A)(B)` is a product.
            (Token::Letter(letter), Token::Number(_) | Token::Word(_)) => letter.to_string(),
            _ => return None,
        };
        let is_option = matches!(&*letter, "A" | "B" | "C" | "D" | "E")
            && self.peek(2) == Some(&Token::Sign(')'));
        (is_option && self.sign("(").is_some()).then(|| {
            self.next();
            self.next();
            Kind::Variable(letter).leaf()
        })
    }
}
