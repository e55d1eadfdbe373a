//! Decides who may call the server: whoever has its token, or else any program on this machine.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{StatusCode, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use gradebox::Error;
use subtle::ConstantTimeEq;

use crate::failure::Failure;

const SHORTEST_TOKEN: usize = 16;

/// The secret that clients must bring. It has no `Debug`, so that it cannot be logged.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// Checks that `text` is hard to guess, and can stand in an address as it is.
    pub fn new(text: &str) -> gradebox::Result<Self> {
        let (text, is_plain) =
            (text.trim(), |c: char| c.is_ascii_alphanumeric() || "-._~".contains(c));
        if text.len() < SHORTEST_TOKEN || !text.chars().all(is_plain) {
            let message = format!(
                "a token is {SHORTEST_TOKEN} or more letters, digits, `-`, `.`, `_` or `~`"
            );
            return Err(Error::new(message).help("`openssl rand -hex 16` makes one"));
        }
        Ok(Self(text.into()))
    }

    fn is(&self, given: &str) -> bool {
        self.0.as_bytes().ct_eq(given.as_bytes()).into()
    }

    /// Returns the request's path without the token, if the request brings the token anywhere.
    fn admit<'a>(&self, request: &'a Parts) -> Option<&'a str> {
        let path = request.uri.path();
        let first = path.split('/').nth(1).unwrap_or_default();
        if self.is(first) {
            return path.get(1 + first.len()..);
        }
        let query = request.uri.query().unwrap_or_default();
        let in_query =
            query.split('&').filter_map(|pair| pair.strip_prefix("token=")).map(String::from);
        let mut given = in_query.chain(authorization(request));
        if given.any(|given| self.is(&given)) { Some(path) } else { None }
    }
}

/// Returns a bearer token, or the password of an address such as `http://user:password@host`.
fn authorization(request: &Parts) -> Option<String> {
    let (scheme, value) =
        request.headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return Some(value.trim().into());
    }
    let pair = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
    Some(pair.split_once(':')?.1.into())
}

/// Returns the path that a request asks for, without any token, or else why it may not ask.
pub(crate) fn admit<'a>(request: &'a Parts, token: Option<&Token>) -> Result<&'a str, Failure> {
    let forbidden = |error| Err(Failure::Refused(StatusCode::FORBIDDEN, error));
    let site = request.headers.get("sec-fetch-site");
    if request.headers.contains_key(header::ORIGIN) || site.is_some_and(|site| site != "none") {
        return forbidden(Error::new("a web page may not call this server"));
    }
    match token {
        Some(token) => token.admit(request).ok_or_else(|| {
            let error = Error::new("the request lacks the server's token").help(
                "put it first in the path, in the query as `token`, or in `Authorization: Bearer`",
            );
            Failure::Refused(StatusCode::UNAUTHORIZED, error)
        }),
        None if has_public_host(request) => forbidden(
            Error::new("the request names a public host, as a web page's would")
                .help("use the server's own address, or give the server a token"),
        ),
        None => Ok(request.uri.path()),
    }
}

/// A site can point its own name at loopback, and its pages then count as this server's.
fn has_public_host(request: &Parts) -> bool {
    let Some(host) = request.headers.get(header::HOST) else { return false };
    Authority::try_from(host.as_bytes()).map_or(true, |authority| {
        let name = authority.host();
        name.contains('.') && name.trim_matches(['[', ']']).parse::<IpAddr>().is_err()
    })
}
