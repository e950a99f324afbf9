//! The HTTP API and the CLI, as programs use them.

use std::process::Stdio;

use serde_json::Value;
use tokio::process::Command;

use super::{World, binary};

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub async fn of(command: &mut Command) -> Self {
        let output = command.output().await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Asserts the exit code, and that standard output has these parts.
    #[track_caller]
    pub fn says(self, code: i32, parts: &[&str]) -> Self {
        assert!(self.code == code && parts.iter().all(|part| self.stdout.contains(part)), "{parts:?} in {self:#?}");
        self
    }

    /// Asserts the exit code, the reason on standard error, and nothing on standard output.
    #[track_caller]
    pub fn fails(self, code: i32, reason: &str) {
        assert!(self.code == code && self.stderr.contains(reason) && self.stdout.is_empty(), "{reason} in {self:#?}");
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.says(0, &[]).stdout).unwrap()
    }
}

impl World {
    /// A request under `/api/v1`, as an Admin.
    pub fn api(&self, method: &str, route: &str) -> reqwest::RequestBuilder {
        self.http.request(method.parse().unwrap(), self.url(&format!("/api/v1/{route}"))).bearer_auth(&self.token)
    }

    /// Arguments are split at spaces. `~` stands for a space within one, and `NS` for the test's namespace.
    pub fn cli_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments.split(' ').map(|word| word.replace('~', " ").replace("NS", &self.namespace)));
        command.env("HOLDFAST_URL", self.holdfast.url()).env("HOLDFAST_TOKEN", &self.token).env("TZ", "UTC");
        command.env("HOLDFAST_NAMESPACE", &self.home).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }

    pub async fn cli(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.cli_command(arguments)).await
    }
}

/// Asserts the status, and returns the body.
pub async fn answered(status: u16, request: reqwest::RequestBuilder) -> Value {
    let reply = request.send().await.unwrap();
    let (seen, address, is_problem) = (
        reply.status(),
        reply.url().clone(),
        reply.headers().get("content-type").is_some_and(|kind| kind == "application/problem+json"),
    );
    let body = reply.json().await.unwrap_or_default();
    assert_eq!((seen.as_u16(), is_problem), (status, status >= 400), "{address}: {body}");
    body
}
