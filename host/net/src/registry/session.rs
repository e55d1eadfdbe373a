//! Logging in and pushing, through `oci-client`.

use std::time::Duration;

use docker_credential::{CredentialRetrievalError, DockerCredential};
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::blocking::RequestBuilder;
use tokio::runtime::Runtime;

use super::{Artifact, SHORT_TIME};
use crate::http;

pub(super) const TITLE: &str = "org.opencontainers.image.title";

pub(super) struct Session {
    runtime: Runtime,
    client: Client,
    repository: Reference,
    credentials: RegistryAuth,
    why_anonymous: &'static str,
    /// For reading, from a registry that gives out tokens.
    token: Option<String>,
}

impl Session {
    pub(super) fn start(host: &str, name: &str, is_local: bool) -> Result<Self, String> {
        http::choose_cryptography();
        let mut config = ClientConfig {
            user_agent: http::USER_AGENT,
            use_monolithic_push: true,
            ..ClientConfig::default()
        };
        if is_local {
            // Naming a proxy that nothing may use is the only way to turn off the environment's.
            (config.http_proxy, config.no_proxy) =
                (Some(format!("http://{host}")), Some("*,127.0.0.0/8,::1".into()));
            config.protocol = ClientProtocol::Http;
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let (credentials, why_anonymous) = match credentials(host) {
            Ok(credentials) => (credentials, ""),
            // A public plugin must not need a working Docker.
            Err(why) => (RegistryAuth::Anonymous, why),
        };
        let mut session = Self {
            runtime: runtime.map_err(|cause| cause.to_string())?,
            client: Client::try_from(config).map_err(|cause| cause.to_string())?,
            repository: Reference::with_tag(host.into(), name.into(), "latest".into()),
            credentials,
            why_anonymous,
            token: None,
        };
        let login =
            session.client.auth(&session.repository, &session.credentials, RegistryOperation::Pull);
        session.token = session.wait(SHORT_TIME, login)?;
        Ok(session)
    }

    /// Where the registry really is, which for Docker Hub is not its name.
    pub(super) fn host(&self) -> &str {
        self.repository.resolve_registry()
    }

    pub(super) fn authorize(&self, request: RequestBuilder) -> RequestBuilder {
        match (&self.token, &self.credentials) {
            (Some(token), _) => request.bearer_auth(token),
            (None, RegistryAuth::Basic(user, password)) => request.basic_auth(user, Some(password)),
            (None, _) => request,
        }
    }

    pub(super) fn push(&self, tag: &str, artifact: Artifact) -> Result<(), String> {
        let layer = |(media_type, title, content)| {
            ImageLayer::new(content, media_type, Some([(TITLE.into(), title)].into()))
        };
        let layers: Vec<_> = artifact.files.into_iter().map(layer).collect();
        let config = Config::new(artifact.config.1, artifact.config.0, None);
        let annotations = artifact.annotations.into_iter().map(|(key, value)| (key.into(), value));
        let mut manifest = OciImageManifest::build(&layers, &config, Some(annotations.collect()));
        manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());
        let place = Reference::with_tag(
            self.repository.registry().into(),
            self.repository.repository().into(),
            tag.into(),
        );
        self.wait(
            http::DOWNLOAD_TIME,
            self.client.push(&place, &layers, config, &self.credentials, Some(manifest)),
        )
        .map(drop)
    }

    pub(super) fn refusal(&self) -> String {
        let host = self.repository.registry();
        match self.credentials {
            RegistryAuth::Anonymous => {
                format!(
                    "it asks for a login, or has no such repository, and {}; run `docker login {host}`",
                    self.why_anonymous
                )
            }
            _ => format!(
                "it refused your login; run `docker login {host}` again, and check your rights there"
            ),
        }
    }

    /// What a server says is not passed on, since it may echo a credential or a signed address.
    fn wait<T>(
        &self,
        time: Duration,
        work: impl Future<Output = Result<T, OciDistributionError>>,
    ) -> Result<T, String> {
        use OciDistributionError::{
            AuthenticationFailure, RegistryError, RequestError, ServerError, UnauthorizedError,
        };
        let outcome = self.runtime.block_on(async { tokio::time::timeout(time, work).await });
        outcome.map_err(|_| "the server did not answer in time")?.map_err(|error| match error {
            AuthenticationFailure(_)
            | UnauthorizedError { .. }
            | ServerError { code: 401 | 403, .. } => self.refusal(),
            ServerError { code, .. } => format!("the server answered {code}"),
            RequestError(error) => http::cause(error),
            RegistryError { envelope, .. } => {
                format!(
                    "it refused, with {:?}",
                    envelope.errors.iter().map(|error| &error.code).collect::<Vec<_>>()
                )
            }
            _ => "it does not follow the OCI distribution protocol".into(),
        })
    }
}

fn credentials(host: &str) -> Result<RegistryAuth, &'static str> {
    use CredentialRetrievalError::{
        ConfigNotFound, ConfigReadError, CredentialDecodingError, NoCredentialConfigured,
    };
    let server = if host == "docker.io" { "https://index.docker.io/v1/" } else { host };
    match docker_credential::get_credential(server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(RegistryAuth::Basic(user, password))
        }
        // Azure takes a refresh token as the password of this user.
        Ok(DockerCredential::IdentityToken(token)) => {
            Ok(RegistryAuth::Basic("00000000-0000-0000-0000-000000000000".into(), token))
        }
        Err(NoCredentialConfigured) => Err("Docker's config has no login for it"),
        Err(ConfigNotFound | ConfigReadError) => Err("Docker's config is absent or cannot be read"),
        Err(CredentialDecodingError) => Err("Docker's config has a damaged entry for it"),
        Err(_) => Err("Docker's credential helper gave no login"),
    }
}
