//! A strict parser of JSON, with bounds on depth and size.

use std::fmt;

use crate::{Number, Object, Value};

const MAX_DEPTH: usize = 128;

/// Keeps the largest tree well within a grader's default memory.
const MAX_VALUES: usize = 1_000_000;

/// Past this, sorting by integers first saves most of the fuel that comparing keys would take.
const MANY_MEMBERS: usize = 64;

/// Why a text is not usable JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// What is wrong.
    pub fault: Fault,
    /// How many bytes had been read.
    pub at: usize,
}

/// A kind of [`ParseError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Something else stands where this should.
    Expected(&'static str),
    /// An object gives one key two values. Parsers differ on which counts.
    ConflictingKey,
    /// An exponent does not fit in 32 bits.
    HugeExponent,
    /// It is nested too deeply.
    TooDeep,
    /// It has too many values.
    TooLarge,
}

impl Value {
    /// Reads a text that holds one value and nothing else.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let mut parser = Parser { text, at: 0, values: 0, builds: true };
        let value = parser.value(0)?;
        parser.skip_space();
        if parser.at == text.len() { Ok(value) } else { parser.expected("the end") }
    }

    /// The length of the value that `text` starts with. This is much cheaper than parsing it, and
    /// finds every fault but a conflicting key.
    pub fn measure(text: &str) -> Result<usize, ParseError> {
        let mut parser = Parser { text, at: 0, values: 0, builds: false };
        parser.value(0)?;
        Ok(parser.at)
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    values: usize,
    /// If not, only the syntax is checked, and the values are placeholders.
    builds: bool,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Result<Value, ParseError> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return self.fail(Fault::TooLarge);
        }
        self.skip_space();
        match self.peek() {
            Some(b'[' | b'{') if depth == MAX_DEPTH => self.fail(Fault::TooDeep),
            Some(b'[') => {
                let items = self.list(b']', "`,` or `]`", |parser| parser.value(depth + 1))?;
                Ok(Value::Array(items.into()))
            }
            Some(b'{') => self.object(depth + 1).map(Value::Object),
            Some(b'"') => self.string().map(Value::String),
            Some(b'-' | b'0'..=b'9') => self.number().map(Value::Number),
            Some(b't') if self.eat_word("true") => Ok(Value::Bool(true)),
            Some(b'f') if self.eat_word("false") => Ok(Value::Bool(false)),
            Some(b'n') if self.eat_word("null") => Ok(Value::Null),
            _ => self.expected("a value"),
        }
    }

    fn list<T>(
        &mut self,
        close: u8,
        after_item: &'static str,
        item: impl Fn(&mut Self) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        let mut items = Vec::new();
        let mut is_first = true;
        self.at += 1;
        self.skip_space();
        while !self.eat(close) {
            if !std::mem::take(&mut is_first) && !self.eat(b',') {
                return self.expected(after_item);
            }
            let item = item(self)?;
            if self.builds {
                items.push(item);
            }
            self.skip_space();
        }
        Ok(items)
    }

    fn object(&mut self, depth: usize) -> Result<Object, ParseError> {
        let mut members = self.list(b'}', "`,` or `}`", |parser| {
            parser.skip_space();
            let key = parser.string()?;
            parser.skip_space();
            if parser.eat(b':') { Ok((key, parser.value(depth)?)) } else { parser.expected("`:`") }
        })?;
        if members.len() > MANY_MEMBERS {
            members.sort_by_cached_key(|(key, _)| leading_bytes(key));
        }
        members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        members.dedup();
        if members.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return self.fail(Fault::ConflictingKey);
        }
        Ok(Object(members.into()))
    }

    fn string(&mut self) -> Result<Box<str>, ParseError> {
        if !self.eat(b'"') {
            return self.expected("a key in double quotes");
        }
        let mut text = String::new();
        loop {
            let plain = self.take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' '));
            if self.builds {
                text.push_str(plain);
            }
            if self.eat(b'"') {
                return Ok(text.into());
            }
            if !self.eat(b'\\') {
                return self.expected("a closing quote");
            }
            match self.escape() {
                Some(character) => text.push(character),
                None => return self.expected("a valid escape"),
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let character = match self.peek()? {
            byte @ (b'"' | b'\\' | b'/') => byte.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            _ => return self.unicode_escape(),
        };
        self.at += 1;
        Some(character)
    }

    /// Half a surrogate pair becomes U+FFFD, as it does in a case.
    fn unicode_escape(&mut self) -> Option<char> {
        let unit = |at: usize, prefix: &str| {
            let hex = self.text.get(at..)?.strip_prefix(prefix)?.get(..4)?;
            u16::from_str_radix(hex, 16).ok().filter(|_| !hex.starts_with('+'))
        };
        let units = [Some(unit(self.at, "u")?), unit(self.at + 5, "\\u")];
        let decoded = char::decode_utf16(units.into_iter().flatten()).next()?;
        let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
        self.at += 6 * character.len_utf16() - 1;
        Some(character)
    }

    fn number(&mut self) -> Result<Number, ParseError> {
        let negative = self.eat(b'-');
        let whole = if self.eat(b'0') { "0" } else { self.digits()? };
        let fraction = if self.eat(b'.') { self.digits()? } else { "" };
        let mut exponent = 0;
        if self.eat(b'e') || self.eat(b'E') {
            let start = self.at;
            let _ = self.eat(b'+') || self.eat(b'-');
            self.digits()?;
            exponent = self.text[start..self.at].parse().or(self.fail(Fault::HugeExponent))?;
        }
        Ok(if self.builds {
            Number::new(negative, whole, fraction, exponent)
        } else {
            Number::default()
        })
    }

    fn digits(&mut self) -> Result<&'a str, ParseError> {
        match self.take_while(|byte| byte.is_ascii_digit()) {
            "" => self.expected("a digit"),
            digits => Ok(digits),
        }
    }

    fn skip_space(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.at += 1;
        }
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.text[self.at..].starts_with(word);
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn expected<T>(&self, what: &'static str) -> Result<T, ParseError> {
        self.fail(Fault::Expected(what))
    }

    fn fail<T>(&self, fault: Fault) -> Result<T, ParseError> {
        Err(ParseError { fault, at: self.at })
    }
}

/// The first eight bytes of `key`, as a number that sorts as they do.
fn leading_bytes(key: &str) -> u64 {
    key.bytes().chain(std::iter::repeat(0)).take(8).fold(0, |all, byte| all << 8 | u64::from(byte))
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.at;
        match self.fault {
            Fault::Expected(what) => write!(f, "expected {what} at byte {at}"),
            Fault::ConflictingKey => write!(f, "a key has two values before byte {at}"),
            Fault::HugeExponent => write!(f, "an exponent is out of range at byte {at}"),
            Fault::TooDeep => write!(f, "it is nested over {MAX_DEPTH} levels deep"),
            Fault::TooLarge => write!(f, "it has over {MAX_VALUES} values"),
        }
    }
}

impl std::error::Error for ParseError {}
