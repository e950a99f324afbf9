//! The conversation with an OpenID provider: the code flow with PKCE, state and nonce.
//!
//! Its metadata and keys are read afresh for each step. Sign-ins are rare, and so a rotated key is never stale.

use holdfast_model::{access::Claims, resources::OidcSettings};
use openidconnect::{
    AdditionalClaims, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata, CoreUserInfoClaims,
    },
};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::outbound;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Provider {
    client: CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>,
    algorithms: Vec<CoreJwsSigningAlgorithm>,
    http: reqwest::Client,
}

/// What ties the provider's answer to the browser that asked.
#[derive(Serialize, Deserialize)]
pub struct Flow {
    pub state: String,
    nonce: Nonce,
    verifier: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct GoogleClaims {
    hd: Option<String>,
}

impl AdditionalClaims for GoogleClaims {}

type GoogleIdToken = IdToken<GoogleClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

async fn send(http: reqwest::Client, request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let response = http.execute(request.try_into()?).await?;
    let mut reply = HttpResponse::default();
    (*reply.status_mut(), *reply.headers_mut()) = (response.status(), response.headers().clone());
    *reply.body_mut() = response.bytes().await?.into();
    Ok(reply)
}

impl Provider {
    pub async fn discover(settings: &OidcSettings, secret: Option<String>, callback: String) -> Result<Self, Failure> {
        let http = outbound::client().build()?;
        let transport = |request| send(http.clone(), request);
        let metadata =
            CoreProviderMetadata::discover_async(IssuerUrl::new(settings.issuer.clone())?, &transport).await?;
        let mut algorithms = metadata.id_token_signing_alg_values_supported().clone();
        algorithms.retain(|algorithm| *algorithm != CoreJwsSigningAlgorithm::None);
        let id = ClientId::new(settings.google_client_id.clone());
        let client = CoreClient::from_provider_metadata(metadata, id, secret.map(ClientSecret::new));
        Ok(Self { client: client.set_redirect_uri(RedirectUrl::new(callback)?), algorithms, http })
    }

    /// Where to send the browser.
    pub fn begin(&self) -> (Url, Flow) {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = self
            .client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scopes(["email", "profile"].map(|scope| Scope::new(scope.to_owned())))
            .set_pkce_challenge(challenge)
            .url();
        (url, Flow { state: state.into_secret(), nonce, verifier: verifier.into_secret() })
    }

    pub async fn finish(&self, flow: &Flow, code: &str) -> Result<Claims, Failure> {
        let transport = |request| send(self.http.clone(), request);
        let exchange = self.client.exchange_code(AuthorizationCode::new(code.to_owned()))?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(flow.verifier.clone()));
        let tokens = exchange.request_async(&transport).await?;
        let id_token: GoogleIdToken = tokens.id_token().ok_or("the provider sent no ID token")?.to_string().parse()?;
        let verifier = self.client.id_token_verifier().set_allowed_algs(self.algorithms.clone());
        let signed = id_token.into_claims(&verifier, &flow.nonce)?;
        // A provider may keep the email out of the ID token, and give it on request.
        let (email, email_verified, name) = if signed.email().is_some() {
            (signed.email().cloned(), signed.email_verified(), signed.name().cloned())
        } else {
            let request = self.client.user_info(tokens.access_token().clone(), Some(signed.subject().clone()))?;
            let asked: CoreUserInfoClaims = request.request_async(&transport).await?;
            (asked.email().cloned(), asked.email_verified(), asked.name().cloned())
        };
        Ok(Claims {
            subject: signed.subject().to_string(),
            email: email.map(String::from).unwrap_or_default(),
            email_verified: email_verified == Some(true),
            name: name.and_then(|name| Some(name.get(None)?.to_string())).unwrap_or_default(),
            hosted_domain: signed.additional_claims().hd.clone(),
        })
    }
}
