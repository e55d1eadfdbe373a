//! A client for a simple repository (PEP 503).

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use gradebox_suite::{Digest, Error, Result};
use pep508_rs::PackageName;
use regex::Regex;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, ResponseExt};
use url::Url;

const MAX_PAGE: u64 = 64 << 20;
const MAX_WHEEL: u64 = 128 << 20;

pub(crate) struct Index {
    address: String,
    agent: Agent,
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
        #[expect(
            deprecated,
            reason = "the other provider takes minutes to build, and wheels are checked by hash"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("gradebox/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_global(Some(Duration::from_secs(300)));
        Self { address: address.trim_end_matches('/').into(), agent: config.build().into() }
    }

    pub(crate) fn links(&self, package: &PackageName) -> Result<Vec<Link>> {
        let failed = |cause| match cause {
            ureq::Error::StatusCode(404) => {
                Error::new(format!("the package index has no package `{package}`"))
            }
            cause => unreachable_index(&format!("look up `{package}`"), &cause),
        };
        let address = format!("{}/{package}/", self.address);
        let mut response =
            self.agent.get(&address).header("Accept", "text/html").call().map_err(failed)?;
        let asked = Url::parse(&address);
        let answered = Url::parse(&response.get_uri().to_string()).or(asked);
        let page =
            response.body_mut().with_config().limit(MAX_PAGE).read_to_string().map_err(failed)?;
        Ok(answered.map(|base| links(&page, &base)).unwrap_or_default())
    }

    pub(crate) fn download(&self, link: &Link) -> Result<Vec<u8>> {
        let download = || {
            self.agent
                .get(link.url.as_str())
                .call()?
                .body_mut()
                .with_config()
                .limit(MAX_WHEEL)
                .read_to_vec()
        };
        download().map_err(|cause| unreachable_index(&format!("download `{}`", link.file), &cause))
    }
}

/// The address is left out, since it may hold a password.
fn unreachable_index(action: &str, cause: &ureq::Error) -> Error {
    let cause = match cause {
        ureq::Error::BadUri(_) => "its address is not valid".into(),
        cause => cause.to_string(),
    };
    Error::new(format!("cannot {action} in the package index: {cause}"))
        .help("this needs the network once; `PIP_INDEX_URL` names another index")
}

fn links(page: &str, base: &Url) -> Vec<Link> {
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
