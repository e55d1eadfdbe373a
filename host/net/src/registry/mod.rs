//! One repository of an OCI registry.
//!
//! `oci-client` logs in and pushes. Reading is done here, since that crate takes a reply of any size
//! into memory, and follows no `Link` to a next page.

mod session;

use std::time::Duration;

use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use serde::Deserialize;
use url::Url;

use self::session::Session;
use crate::http;

const MAX_MANIFEST: u64 = 4 << 20;
const MAX_TAG_PAGE: u64 = 4 << 20;
const MAX_TAG_PAGES: usize = 1000;
const MAX_TAGS: usize = 100_000;

/// For all but a blob.
const SHORT_TIME: Duration = Duration::from_secs(30);

/// A file that is, or is to be, in a registry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// What kind of file it is.
    pub media_type: String,
    /// Its name.
    pub title: Option<String>,
    /// Such as `sha256:…`. It is the registry's word.
    pub digest: String,
    /// In bytes. It is the registry's word.
    pub size: u64,
}

/// What to publish under one tag.
pub struct Artifact {
    /// Its media type and content.
    pub config: (String, Vec<u8>),
    /// The media type, name and content of each file.
    pub files: Vec<(String, String, Vec<u8>)>,
    /// Of the manifest.
    pub annotations: Vec<(&'static str, String)>,
}

/// A client for one repository. No error of its own holds a credential.
pub struct Repository {
    /// Ends in `/v2/NAME/`.
    base: Url,
    client: Client,
    session: Session,
}

impl Repository {
    /// Logs in to `repository`, which is `HOST/NAME`, with Docker's credentials for that host. It
    /// uses TLS, except on this machine.
    pub fn open(repository: &str) -> Result<Self, String> {
        let (host, name) = repository.split_once('/').ok_or("there is no name after the host")?;
        let mut base =
            Url::parse(&format!("https://{host}/")).map_err(|cause| cause.to_string())?;
        let is_local = http::is_loopback(&base);
        let session = Session::start(host, name, is_local)?;
        let scheme = if is_local { "http" } else { "https" };
        base = Url::parse(&format!("{scheme}://{}/v2/{name}/", session.host()))
            .map_err(|cause| cause.to_string())?;
        let client = http::client(&base).https_only(!is_local).build().map_err(http::cause)?;
        Ok(Self { base, client, session })
    }

    /// Every tag, from every page. None if there is no such repository.
    pub fn tags(&self) -> Result<Option<Vec<String>>, String> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let (mut tags, mut address) = (Vec::new(), self.address("tags/list")?);
        for _ in 0..MAX_TAG_PAGES {
            let Some(response) = self.get(address.clone(), SHORT_TIME)? else {
                return if tags.is_empty() {
                    Ok(None)
                } else {
                    Err("a page of its tags is missing".into())
                };
            };
            let next = response
                .headers()
                .get_all("link")
                .iter()
                .find_map(|link| next_page(link.to_str().ok()?, &address));
            let page: Page = serde_json::from_slice(&http::body(response, MAX_TAG_PAGE)?)
                .map_err(|_| "its list of tags cannot be read")?;
            tags.extend(page.tags.unwrap_or_default());
            match next {
                None => return Ok(Some(tags)),
                Some(next) if next.origin() != self.base.origin() => {
                    return Err("its list of tags goes on at another server".into());
                }
                Some(_) if tags.len() > MAX_TAGS => break,
                Some(next) => address = next,
            }
        }
        Err(format!("it lists more than {MAX_TAGS} tags, or {MAX_TAG_PAGES} pages of them"))
    }

    /// The files under `tag`. None if there is no such tag.
    pub fn layers(&self, tag: &str) -> Result<Option<Vec<Layer>>, String> {
        let Some(response) = self.get(self.address(&format!("manifests/{tag}"))?, SHORT_TIME)?
        else {
            return Ok(None);
        };
        let manifest: OciImageManifest =
            serde_json::from_slice(&http::body(response, MAX_MANIFEST)?)
                .map_err(|_| "its manifest is not that of one OCI artifact")?;
        let layers = manifest.layers.into_iter().map(|layer| Layer {
            title: layer.annotations.and_then(|mut annotations| annotations.remove(session::TITLE)),
            media_type: layer.media_type,
            digest: layer.digest,
            size: layer.size.try_into().unwrap_or(u64::MAX),
        });
        Ok(Some(layers.collect()))
    }

    /// Up to `limit` bytes that the registry says have this digest. The caller must check that.
    pub fn blob(&self, digest: &str, limit: u64) -> Result<Vec<u8>, String> {
        let response = self.get(self.address(&format!("blobs/{digest}"))?, http::DOWNLOAD_TIME)?;
        http::body(response.ok_or_else(|| format!("it has no file {digest}"))?, limit)
    }

    /// Publishes `artifact` as `tag`, whatever is there.
    pub fn push(&self, tag: &str, artifact: Artifact) -> Result<(), String> {
        self.session.push(tag, artifact)
    }

    fn address(&self, path: &str) -> Result<Url, String> {
        self.base.join(path).map_err(|cause| cause.to_string())
    }

    fn get(&self, address: Url, time: Duration) -> Result<Option<Response>, String> {
        let request =
            self.client.get(address).header("Accept", format!("{OCI_IMAGE_MEDIA_TYPE}, */*;q=0.1"));
        let response = self.session.authorize(request).timeout(time).send().map_err(http::cause)?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(self.session.refusal()),
            _ => response.error_for_status().map(Some).map_err(http::cause),
        }
    }
}

/// From a header such as `</v2/x/tags/list?last=b>; rel="next"`.
#[doc(hidden)]
pub fn next_page(links: &str, current: &Url) -> Option<Url> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    let (target, _) =
        links.find(|(_, parameters)| parameters.replace(['"', ' '], "").contains("rel=next"))?;
    current.join(target).ok()
}
