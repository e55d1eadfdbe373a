//! A client for a simple repository (PEP 503).

use std::sync::{LazyLock, OnceLock};

use gradebox_net::http;
use gradebox_suite::{Digest, Error, Result};
use pep508_rs::PackageName;
use regex::Regex;
use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use url::Url;

const MAX_PAGE: u64 = 64 << 20;
const MAX_WHEEL: u64 = 128 << 20;

pub(crate) struct Index {
    address: String,
    /// Made on first use, since a locked suite needs none.
    client: OnceLock<Result<Client, String>>,
}

/// One file of a package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    pub(crate) file: String,
    pub(crate) url: Url,
    pub(crate) digest: Option<Digest>,
    pub(crate) requires_python: Option<String>,
    pub(crate) is_yanked: bool,
}

impl Index {
    pub(crate) fn new(address: &str) -> Self {
        Self { address: address.trim_end_matches('/').into(), client: OnceLock::new() }
    }

    pub(crate) fn links(&self, package: &PackageName) -> Result<Vec<Link>> {
        let failed = |cause| unreachable_index(&format!("look up `{package}`"), cause);
        let address = Url::parse(&format!("{}/{package}/", self.address));
        let address = address.map_err(|_| failed("its address is not valid".into()))?;
        let response = self.get(address).map_err(failed)?;
        if response.status() == StatusCode::NOT_FOUND {
            return Err(Error::new(format!("the package index has no package `{package}`")));
        }
        let base = response.url().clone();
        Ok(links(&String::from_utf8_lossy(&read(response, MAX_PAGE).map_err(failed)?), &base))
    }

    pub(crate) fn download(&self, link: &Link) -> Result<Vec<u8>> {
        let wheel = self.get(link.url.clone()).and_then(|response| read(response, MAX_WHEEL));
        wheel.map_err(|cause| unreachable_index(&format!("download `{}`", link.file), cause))
    }

    /// The index's password goes to its own server alone.
    fn get(&self, mut address: Url) -> Result<Response, String> {
        let index = Url::parse(&self.address).ok();
        if let Some(index) = index.filter(|index| index.origin() == address.origin()) {
            address.set_username(index.username()).ok();
            address.set_password(index.password()).ok();
        }
        let client =
            self.client.get_or_init(|| http::client(&address).build().map_err(http::cause));
        let request = client.as_ref()?.get(address).header("Accept", "text/html, */*;q=0.1");
        request.timeout(http::DOWNLOAD_TIME).send().map_err(http::cause)
    }
}

fn read(response: Response, limit: u64) -> Result<Vec<u8>, String> {
    http::body(response.error_for_status().map_err(http::cause)?, limit)
}

fn unreachable_index(action: &str, cause: String) -> Error {
    Error::new(format!("cannot {action} in the package index: {cause}"))
        .help("this needs the network once; `PIP_INDEX_URL` names another index")
}

pub(crate) fn links(page: &str, base: &Url) -> Vec<Link> {
    static ANCHOR: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?i)<a\s((?:"[^"]*"|'[^']*'|[^>"'])*)>([^<]*)"#));
    static ATTRIBUTE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'))?"#));
    let link = |anchor: regex::Captures<'_>| {
        let attribute = |name: &str| {
            let found = ATTRIBUTE
                .captures_iter(&anchor[1])
                .find(|found| found[1].eq_ignore_ascii_case(name))?;
            let value = found.get(2).or(found.get(3)).map_or("", |value| value.as_str());
            Some(value.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
        };
        let mut url = base.join(&attribute("href")?).ok()?;
        let digest =
            url.fragment().and_then(|fragment| fragment.strip_prefix("sha256=")?.parse().ok());
        url.set_fragment(None);
        let (requires_python, is_yanked) =
            (attribute("data-requires-python"), attribute("data-yanked").is_some());
        Some(Link { file: anchor[2].trim().into(), url, digest, requires_python, is_yanked })
    };
    ANCHOR.captures_iter(page).filter_map(link).collect()
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a test uses each pattern")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_gives_its_links() {
        let digest = Digest::of("");
        let page = format!(
            "<h1>a</h1><A HREF=\"../../f/a-1.whl#sha256={}\" data-requires-python=\"&gt;=3.8,<4\">a-1.whl</A><br>\n\
             <a data-yanked href='a-2.zip'> a-2.zip </a><a name=\"top\">",
            digest.hex()
        );
        let url = |path: &str| Url::parse(&format!("http://localhost/{path}")).unwrap();
        let first = Link {
            file: "a-1.whl".into(),
            url: url("f/a-1.whl"),
            digest: Some(digest),
            requires_python: Some(">=3.8,<4".into()),
            is_yanked: false,
        };
        let second = Link {
            file: "a-2.zip".into(),
            url: url("simple/a/a-2.zip"),
            digest: None,
            requires_python: None,
            is_yanked: true,
        };
        assert_eq!(links(&page, &url("simple/a/")), [first, second]);
    }
}
